# Builds the C++ and C examples against an installed dusknet.
#   cmake -S examples/cmake -B /tmp/detect -DCMAKE_PREFIX_PATH=~/.local && cmake --build /tmp/detect
#   /tmp/detect/detect colour.png depth.png depth_scale=1000 camera=615,615,320,240
cmake_minimum_required(VERSION 3.13)
project(detect LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(dusknet 0.1 REQUIRED)

add_executable(detect ../detect.cpp)
target_link_libraries(detect PRIVATE dusknet::dusknet)

# With the static library, set DUSKNET_HOME to PREFIX/share/dusknet for the program to find the people model.
add_executable(detect-static ../detect.c)
target_link_libraries(detect-static PRIVATE dusknet::static)
