"""LTI 1.3: the LMS signs people in, lists the class and takes grades. It needs the extra `lti`."""
