add_executable(bench_tasks tasks.c)
target_link_libraries(bench_tasks PRIVATE Weir::weir)

pkg_search_module(STARPU QUIET IMPORTED_TARGET starpu-1.4 starpu-1.3)
if(STARPU_FOUND)
  add_executable(peer_starpu peer_starpu.c)
  target_link_libraries(peer_starpu PRIVATE PkgConfig::STARPU)
endif()
