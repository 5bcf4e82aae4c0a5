// A program that is not Haskell. With LIBRARY defined, it is its hot function alone.
#include <cstdio>
#include <ctime>

namespace geometry {
long orbit(long steps);
}

#ifdef LIBRARY
long geometry::orbit(long steps) {
  volatile long total = 0;
  for (long i = 0; i < steps; ++i) total = total + i % 7;
  return total;
}
#else
// It runs for a set CPU time, so a test knows how many samples to expect on any machine.
int main() {
  long total = 0;
  while (total == 0 || std::clock() < CLOCKS_PER_SEC * 3 / 10) total = geometry::orbit(10'000'000);
  std::printf("%ld\n", total);
}
#endif
