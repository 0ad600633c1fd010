import sys

bill = float(input("Bill? "))
print(f"Tip: {bill * int(sys.argv[1]) / 100:.2f}")
