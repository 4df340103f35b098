clutil_add_headers(emulator)

# The layer is loaded into other people's programs, so it exports only its two entry points.
add_library(clutil_emulator MODULE commands.cpp devices.cpp kernels.cpp memory.cpp refusals.cpp
            state.cpp timing.cpp ${PROJECT_SOURCE_DIR}/scheduler/src/machine.cpp)
clutil_configure(clutil_emulator OPENCL_VERSION 300)
target_link_libraries(clutil_emulator PRIVATE clutil_emulator_headers clutil_scheduler_headers Threads::Threads)
# It sits below the ICD loader, so it must not link that.
target_include_directories(clutil_emulator PRIVATE
                           $<TARGET_PROPERTY:clutil_devices_headers,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(clutil_emulator PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${bin}/${bin_to_lib}/clutil)
