cmake_minimum_required(VERSION 3.25)
project(GraphMedic VERSION 0.2.0 LANGUAGES CXX)

option(GRAPHMEDIC_TESTS "Build the tests" ON)
option(GRAPHMEDIC_WERROR "Treat compiler warnings as errors" OFF)
option(GRAPHMEDIC_UNITS "Compile the sources of a folder as one unit" ON)

include(packaging/cmake/Toolchain.cmake)
include(packaging/cmake/Embed.cmake)
include(packaging/cmake/Units.cmake)

# A layer sees only its own folder and the layers it links, so an include that points the wrong way is not found.
function(graphmedic_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" WITHOUT)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    list(REMOVE_ITEM sources ${layer_WITHOUT})
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    graphmedic_units(${name} ${layer_UNPARSED_ARGUMENTS})
endfunction()

add_subdirectory(graph)
add_subdirectory(passes)
add_subdirectory(views)
add_subdirectory(app)
include(packaging/cmake/Install.cmake)

if(GRAPHMEDIC_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
