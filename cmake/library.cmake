# opsmith_library(NAME [PUBLIC libraries...] [PRIVATE libraries...]): this folder's sources as opsmith_NAME.
function(opsmith_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "(/main|_plugin)\\.cpp$")
  add_library(opsmith_${name} STATIC ${sources})
  target_compile_features(opsmith_${name} PUBLIC cxx_std_23)
  target_include_directories(opsmith_${name} PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
  target_link_libraries(opsmith_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  set_target_properties(opsmith_${name} PROPERTIES COMPILE_WARNING_AS_ERROR ${PROJECT_IS_TOP_LEVEL})
endfunction()

# opsmith_embed(FILES...): makes `#include "<folder>/<file>.inc"` a string literal of each file.
function(opsmith_embed)
  foreach(file ${ARGN})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
endfunction()

# opsmith_plugin(NAME libraries...): this folder's NAME_plugin.cpp as the backend plug-in lib/libopsmith_NAME.so.
function(opsmith_plugin name)
  add_library(opsmith_${name} MODULE ${name}_plugin.cpp)
  target_include_directories(opsmith_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(opsmith_${name} PRIVATE opsmith::plugin ${CMAKE_DL_LIBS} ${ARGN})
  set_target_properties(opsmith_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endfunction()

# opsmith_uses_protobuf(FILES...): under TSan its headers add a member to each message, which libonnx lacks.
function(opsmith_uses_protobuf)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endfunction()
