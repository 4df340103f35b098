uint collatz(uint start) {
  uint steps = 0;
  for (ulong n = start; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
}
