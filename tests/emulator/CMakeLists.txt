add_library(clutil_emulator MODULE commands.cpp machine.cpp objects.cpp state.cpp)
clutil_configure(clutil_emulator OPENCL_VERSION 300)
target_include_directories(clutil_emulator PRIVATE ${PROJECT_SOURCE_DIR}/devices/include
                           ${OpenCL_INCLUDE_DIRS})
target_link_libraries(clutil_emulator PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/emulate INPUT emulate.in
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
