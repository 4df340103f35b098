// Lists the devices that a loop would use, one to a line.

#include <clutil/clutil.hpp>
#include <iostream>

int main() {
  try {
    const clutil::Runtime runtime;
    for (const clutil::Device& device : runtime.devices()) {
      const clutil::DeviceInfo& info = device.info();
      std::cout << info.name << " (" << info.platform_name
                << ", compute units: " << info.compute_units << ")\n";
    }
  } catch (const clutil::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
