# graphmedic_embed(TARGET FUNCTION FILE...) compiles files into TARGET.
# `gm::EmbeddedFiles gm::FUNCTION()` lists them by file name.
function(graphmedic_embed target function)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} -DBASE=${embed_base} "-DFILES=${ARGN}"
                -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        COMMENT "Embedding ${function}"
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
    set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()

# graphmedic_embed_folder(TARGET FUNCTION FOLDER) does so for all below resources/FOLDER, listed by their paths there.
function(graphmedic_embed_folder target function folder)
    set(embed_base ${PROJECT_SOURCE_DIR}/resources/${folder})
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${embed_base}/*)
    list(FILTER files EXCLUDE REGEX "/__pycache__/")
    graphmedic_embed(${target} ${function} ${files})
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
    set(entries "")
    foreach(path IN LISTS FILES)
        get_filename_component(name "${path}" NAME)
        if(BASE)
            file(RELATIVE_PATH name "${BASE}" "${path}")
        endif()
        file(SIZE "${path}" size)
        file(READ "${path}" hex HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
        string(APPEND entries "        {\"${name}\", {\"${escaped}\", ${size}}},\n")
    endforeach()
    file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"\n\nnamespace gm {\nEmbeddedFiles ${FUNCTION}()\n{\n"
               "    static constexpr EmbeddedFile files[] = {\n${entries}    };\n    return files;\n}\n}\n")
endif()
