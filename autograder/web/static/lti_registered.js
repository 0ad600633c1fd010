"use strict";
// Tells the LMS that it can close the registration's dialog.
(window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
