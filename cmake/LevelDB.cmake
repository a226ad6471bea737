# Points LEVELDB_ARCHIVE at a copy of the archive in which some of LevelDB's system calls go to
# src/cache/local/leveldb_io.c, and two of its settings have names that C can call.
set(renames
    _ZN7leveldb18EnvPosixTestHelper20SetReadOnlyMMapLimitEi=leveldb_limit_mapped_tables
    _ZN7leveldb18EnvPosixTestHelper18SetReadOnlyFDLimitEi=leveldb_limit_open_tables)
execute_process(COMMAND ${CMAKE_NM} --undefined-only ${LEVELDB_ARCHIVE}
                OUTPUT_VARIABLE leveldb_imports COMMAND_ERROR_IS_FATAL ANY)
foreach(call open pread rename unlink mkdir fdatasync)
  # A call that escaped under another name would let a reader write.
  if(NOT leveldb_imports MATCHES " U (${call}(64)?)\n")
    message(FATAL_ERROR "${LEVELDB_ARCHIVE} does not call ${call}; gpulua needs LevelDB 1.23")
  endif()
  list(APPEND renames ${CMAKE_MATCH_1}=leveldb_io_${call})
endforeach()
list(TRANSFORM renames PREPEND --redefine-sym=)

set(routed ${PROJECT_BINARY_DIR}/libleveldb-routed.a)
execute_process(COMMAND ${CMAKE_OBJCOPY} ${renames} ${LEVELDB_ARCHIVE} ${routed}
                COMMAND_ERROR_IS_FATAL ANY)
set(LEVELDB_ARCHIVE ${routed})
