find_package(fmt REQUIRED GLOBAL)
find_package(tl-expected REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(Protobuf REQUIRED)
find_package(pugixml REQUIRED GLOBAL)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET GLOBAL snappy nettle minizip libisal)
# These two are headers alone.
find_path(IMATH_INCLUDES Imath/half.h REQUIRED)
find_path(UTF8CPP_INCLUDES utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

# graphmedic-openvino links only this part, since our protobuf would clash with OpenVINO's own.
file(GLOB core CONFIGURE_DEPENDS base/*.cpp model/*.cpp formats/npy.cpp)
add_library(graphmedic_core STATIC ${core})
target_include_directories(graphmedic_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(graphmedic_core SYSTEM PRIVATE ${IMATH_INCLUDES} ${UTF8CPP_INCLUDES})
graphmedic_units(graphmedic_core "base|model|formats")
target_link_libraries(graphmedic_core PUBLIC fmt::fmt tl::expected Threads::Threads
                      PRIVATE nlohmann_json::nlohmann_json PkgConfig::Codecs ${CMAKE_DL_LIBS})

graphmedic_layer(graphmedic_graph ops/ir ops/tensorflow "checkpoint|diff|keys" "formats|openvino"
                 WITHOUT ${core})
target_link_libraries(graphmedic_graph PUBLIC graphmedic_core
                      PRIVATE protobuf::libprotobuf pugixml::pugixml nlohmann_json::nlohmann_json PkgConfig::Codecs)

# Only text files need the schema, and they work through reflection, so it is embedded as data rather than as code.
set(schema ${CMAKE_CURRENT_BINARY_DIR}/schema.descriptors)
add_custom_command(
    OUTPUT ${schema}
    COMMAND protobuf::protoc --include_imports --descriptor_set_out=${schema}
            -I${CMAKE_CURRENT_SOURCE_DIR}/tensorflow -I${Protobuf_INCLUDE_DIR} schema.proto
    DEPENDS tensorflow/schema.proto
    VERBATIM)
graphmedic_embed(graphmedic_graph embeddedSchema ${schema})

graphmedic_embed_folder(graphmedic_graph embeddedSignatures signatures)
graphmedic_embed_folder(graphmedic_graph embeddedTargets targets)
