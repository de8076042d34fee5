"""Prints a kernel that negates a tile 600 times."""

print("func.func @long_chain(%t0: tensor<8xf32>) {")
for i in range(600):
    print(f"%t{i + 1} = arith.negf %t{i} : tensor<8xf32>")
print('tile.print "", %t600 : tensor<8xf32>')
print("return }")
