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

# Graphviz gets a process of its own. That also keeps its licence apart from QScintilla's.
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc)
add_executable(graphmedic-layout layout/main.cpp)
target_link_libraries(graphmedic-layout PRIVATE PkgConfig::Graphviz)

file(GLOB window CONFIGURE_DEPENDS gui/*.cpp gui/*.h)
list(FILTER window EXCLUDE REGEX "/main.cpp$")
add_library(graphmedic_window STATIC ${window})
set_target_properties(graphmedic_window PROPERTIES AUTOMOC ON)
target_include_directories(graphmedic_window PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(graphmedic_window PUBLIC graphmedic_views)
graphmedic_embed(graphmedic_window embeddedSamples ${PROJECT_SOURCE_DIR}/resources/samples/frozen-lstm.pb)

add_executable(graphmedic-gui gui/main.cpp)
target_compile_definitions(graphmedic-gui PRIVATE GRAPHMEDIC_VERSION="${PROJECT_VERSION}")
target_link_libraries(graphmedic-gui PRIVATE graphmedic_window)
add_dependencies(graphmedic-gui graphmedic-layout)
