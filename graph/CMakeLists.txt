find_package(fmt REQUIRED GLOBAL)
find_package(tl-expected REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(Protobuf REQUIRED)
find_package(pugixml REQUIRED GLOBAL)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET GLOBAL snappy nettle minizip)

graphmedic_layer(graphmedic_graph "base|model" analysis/layers analysis/shapes "checkpoint|diff|keys" "formats|openvino")
# graphmedic-openvino needs this file, and none of its neighbours.
set_source_files_properties(formats/npy.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(graphmedic_graph PUBLIC fmt::fmt tl::expected Threads::Threads
                      PRIVATE protobuf::libprotobuf pugixml::pugixml nlohmann_json::nlohmann_json PkgConfig::Codecs ${CMAKE_DL_LIBS})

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
