# An installation carries every library but the system's C library, and can be moved.

set(runtime lib/opsmith/runtime)
install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()")
install(TARGETS opsmith opsmith-worker opsmith_api opsmith_onnxruntime opsmith_python RUNTIME_DEPENDENCY_SET needed
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(IMPORTED_RUNTIME_ARTIFACTS onnxruntime::onnxruntime RUNTIME_DEPENDENCY_SET needed LIBRARY DESTINATION ${runtime})
install(RUNTIME_DEPENDENCY_SET needed DESTINATION ${runtime}
        PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|dl|m|pthread|rt))\\.so")

# The compiler adds a path of its own to what it links, which INSTALL_RPATH would leave in place.
foreach(target opsmith opsmith-worker opsmith_api opsmith_onnxruntime opsmith_python)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/../${runtime}")
  get_target_property(type ${target} TYPE)
  set(folder "$<IF:$<STREQUAL:${type},EXECUTABLE>,bin,lib>")
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>\"
                     NEW_RPATH \"$ORIGIN/../${runtime}\")")
endforeach()

install(DIRECTORY backends/python/ DESTINATION lib/opsmith FILES_MATCHING PATTERN *.py PATTERN *.sh
        PATTERN __pycache__ EXCLUDE)
find_file(DLPACK_HEADER dlpack/dlpack.h REQUIRED)
install(DIRECTORY include/opsmith DESTINATION include)
install(FILES ${DLPACK_HEADER} DESTINATION include/dlpack)
install(DIRECTORY corpus docs examples DESTINATION share/opsmith PATTERN __pycache__ EXCLUDE)
install(FILES README.md LICENSE DESTINATION share/opsmith)
install(DIRECTORY ${PROJECT_BINARY_DIR}/licences DESTINATION share/opsmith OPTIONAL)

include(CMakePackageConfigHelpers)
configure_package_config_file(cmake/opsmith-config.cmake.in opsmith-config.cmake INSTALL_DESTINATION lib/cmake/opsmith)
write_basic_package_version_file(opsmith-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/opsmith-config.cmake ${PROJECT_BINARY_DIR}/opsmith-config-version.cmake
        DESTINATION lib/cmake/opsmith)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME opsmith-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
