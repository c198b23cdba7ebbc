# graphmedic_embed(TARGET FUNCTION FILE...) compiles files into TARGET.
# `gm::EmbeddedFiles gm::FUNCTION()` lists them by file name.
function(graphmedic_embed target function)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} "-DFILES=${ARGN}"
                -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        COMMENT "Embedding ${function}"
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
    set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
    set(entries "")
    foreach(path IN LISTS FILES)
        get_filename_component(name "${path}" NAME)
        file(SIZE "${path}" size)
        file(READ "${path}" hex HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
        string(APPEND entries "        {\"${name}\", {\"${escaped}\", ${size}}},\n")
    endforeach()
    file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"\n\nnamespace gm {\nEmbeddedFiles ${FUNCTION}()\n{\n"
               "    static constexpr EmbeddedFile files[] = {\n${entries}    };\n    return files;\n}\n}\n")
endif()
