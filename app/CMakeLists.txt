find_package(CLI11 REQUIRED)

# The commands are a library, so that tests can call them without a process.
file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp cli/*.h)
list(FILTER commands EXCLUDE REGEX "/main.cpp$")
add_library(graphmedic_cli STATIC ${commands})
graphmedic_units(graphmedic_cli)
target_include_directories(graphmedic_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(graphmedic_cli PUBLIC graphmedic_pictures PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_DEFINITIONS GRAPHMEDIC_VERSION="${PROJECT_VERSION}")

add_executable(graphmedic cli/main.cpp)
target_link_libraries(graphmedic PRIVATE graphmedic_cli)

# Graphviz gets a process of its own. That also keeps its licence apart from QScintilla's.
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc)
add_executable(graphmedic-layout layout/main.cpp)
target_link_libraries(graphmedic-layout PRIVATE PkgConfig::Graphviz)

# So does the user's OpenVINO, which may crash or hang.
add_library(graphmedic_old_abi OBJECT openvino/save_ir.cpp)
target_compile_definitions(graphmedic_old_abi PRIVATE _GLIBCXX_USE_CXX11_ABI=0)
add_executable(graphmedic-openvino openvino/main.cpp openvino/save_ir.cpp)
target_link_libraries(graphmedic-openvino PRIVATE graphmedic_old_abi graphmedic_core nlohmann_json::nlohmann_json)
add_dependencies(graphmedic graphmedic-layout graphmedic-openvino)

file(GLOB window CONFIGURE_DEPENDS gui/*.cpp gui/*.h)
list(FILTER window EXCLUDE REGEX "/main.cpp$")
add_library(graphmedic_window STATIC ${window})
graphmedic_units(graphmedic_window)
set_target_properties(graphmedic_window PROPERTIES AUTOMOC ON)
target_include_directories(graphmedic_window PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(graphmedic_window PUBLIC graphmedic_views)
file(GLOB samples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/samples/*)
graphmedic_embed(graphmedic_window embeddedSamples ${samples})
graphmedic_embed(graphmedic_window embeddedPages ${PROJECT_SOURCE_DIR}/docs/window.md
                 ${PROJECT_SOURCE_DIR}/docs/scripting.md ${PROJECT_SOURCE_DIR}/docs/licences.md)

add_executable(graphmedic-gui gui/main.cpp)
target_compile_definitions(graphmedic-gui PRIVATE GRAPHMEDIC_VERSION="${PROJECT_VERSION}")
target_link_libraries(graphmedic-gui PRIVATE graphmedic_window)
add_dependencies(graphmedic-gui graphmedic-layout graphmedic-openvino)

# The C library's allocator takes a quarter of a large repair, and stalls the window. Sanitizers bring their own.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    find_package(mimalloc REQUIRED)
    add_library(graphmedic_allocator INTERFACE)
    target_sources(graphmedic_allocator INTERFACE memory/allocator.cpp)
    target_link_libraries(graphmedic_allocator INTERFACE mimalloc)
    target_link_libraries(graphmedic PRIVATE graphmedic_allocator)
    target_link_libraries(graphmedic_window INTERFACE graphmedic_allocator)
endif()
