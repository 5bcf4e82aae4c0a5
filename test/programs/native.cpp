// A program that is not Haskell. With LIBRARY defined, it is its hot function alone.
#include <cstdio>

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
int main() { std::printf("%ld\n", geometry::orbit(100'000'000)); }
#endif
