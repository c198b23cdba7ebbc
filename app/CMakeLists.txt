find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED GLOBAL)

# The commands are a library, so that tests can call them without a process.
file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp cli/*.h)
list(FILTER commands EXCLUDE REGEX "/main.cpp$")
add_library(graphmedic_cli STATIC ${commands})
target_include_directories(graphmedic_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(graphmedic_cli PUBLIC graphmedic_passes PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_DEFINITIONS GRAPHMEDIC_VERSION="${PROJECT_VERSION}")

add_executable(graphmedic cli/main.cpp)
target_link_libraries(graphmedic PRIVATE graphmedic_cli)
