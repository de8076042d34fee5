/* Launches a kernel that was compiled ahead of time: see docs/deploying.md. */

#include "softmax.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { rows = 64, width = 1000 };

static void check(TwError *error) {
  if (error) {
    fprintf(stderr, "error: %s\n", twErrorMessage(error));
    twErrorFree(error);
    exit(EXIT_FAILURE);
  }
}

int main(int argc, char **argv) {
  static float x[rows][width], out[rows][width];
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < width; ++column)
      x[row][column] = sinf((float)(row * column));

  TwKernel *kernel;
  check(softmax_load(argc > 1 ? argv[1] : "softmax.twk", "cpu", &kernel));
  check(softmax_launch(kernel, twGrid(rows, 1, 1), *x, *out, width));

  int wrong = 0;
  for (int row = 0; row < rows; ++row) {
    double sum = 0;
    for (int column = 0; column < width; ++column)
      sum += exp(x[row][column]);
    for (int column = 0; column < width; ++column)
      wrong += !(fabs(out[row][column] * sum / exp(x[row][column]) - 1) < 1e-5);
  }
  printf("%s on %s: %d wrong\n", twKernelSignature(kernel),
         twKernelTarget(kernel), wrong);
  twKernelFree(kernel);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
