# Usage: cmake -DHEADERS=LIST -DOUTPUT=FILE -P exports.cmake
# Writes a linker script that exports the weir_ names which the headers mention, and no others.

foreach(header IN LISTS HEADERS)
  file(READ ${header} text)
  string(REGEX MATCHALL "weir_[a-z0-9_]+" found "${text}")
  list(APPEND names ${found})
endforeach()
list(REMOVE_DUPLICATES names)
list(SORT names)
list(JOIN names ";\n    " lines)
file(WRITE ${OUTPUT} "{\n  global:\n    ${lines};\n  local: *;\n};\n")
