// Draws the Mandelbrot set as a PGM image, and estimates its area. Pixels differ a thousandfold in cost, and
// neither loop needs a grain for that.
#include <complex>
#include <cstdlib>
#include <filch/parallel.hpp>
#include <fstream>
#include <functional>
#include <iostream>
#include <vector>

namespace {

constexpr int most_steps = 1000;
constexpr double view = 2.5;  // The side of the square that is drawn.

/// Black inside the set, and darker the longer a point takes to escape.
unsigned char shade(std::complex<double> point) {
  std::complex<double> z;
  for (int step = 0; step < most_steps; ++step) {
    z = z * z + point;
    if (std::norm(z) > 4) return static_cast<unsigned char>(1 + 254 * 16 / (16 + step));
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const long side = argc == 3 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (side < 1 || side > 32'768) {
    std::cerr << "usage: mandelbrot SIDE FILE.pgm, with a SIDE of 1 to 32768 pixels\n";
    return 2;
  }
  const double pixel = view / static_cast<double>(side);
  const auto offset = [=](long index) { return (static_cast<double>(2 * index + 1 - side) / 2) * pixel; };

  std::vector<unsigned char> image(static_cast<std::size_t>(side * side));
  const filch::Blocked all{0, side};
  filch::parallel_for(filch::Blocked2D{all, all}, [&](auto tile) {
    for (const long row : tile.rows().indices()) {
      for (const long col : tile.cols().indices())
        image[static_cast<std::size_t>(row * side + col)] = shade({offset(col) - 0.75, offset(row)});
    }
  });

  // The same to the last bit, on any number of threads.
  const double area = filch::parallel_reduce(
      0, image.size(), 0.0, [&](std::size_t i) { return image[i] == 0 ? pixel * pixel : 0.0; }, std::plus{});

  std::ofstream file(argv[2], std::ios::binary);
  file << "P5\n" << side << ' ' << side << "\n255\n";
  file.write(reinterpret_cast<const char*>(image.data()), side * side);
  if (!file.flush()) {
    std::cerr << "mandelbrot: cannot write " << argv[2] << '\n';
    return 1;
  }
  std::cout.precision(17);
  std::cout << "area " << area << '\n';
}
