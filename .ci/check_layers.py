"""Usage: check_layers.py ROOT

Checks that each layer includes only the layers below it, and that each outside library is called
only from the folder that wraps it. Prints one line for each breach, and fails if there is any.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

LAYERS = ("kernels", "runtime", "dataservice", "scheduler", "filters", "apps")  # lowest first
ENGINE = ("runtime", "dataservice", "scheduler")
CLIENTS = ("filters", "apps")  # these see the other layers as a plugin does
SUFFIXES = (".c", ".h", ".cu", ".cuh", ".inc")


@dataclass(frozen=True)
class Facility:
    name: str
    folders: tuple[str, ...]  # where it may be used
    headers: str | None
    names: str


FACILITIES = (
    Facility("MPI", ("runtime", "scheduler/include/weir/mpi.h"), r"mpi\.h", r"P?MPI_\w+"),
    Facility("hwloc", ("runtime",), r"hwloc\b.*", r"hwloc_\w+"),
    Facility(
        "CUDA memory, streams and textures",
        ("runtime",),
        None,
        r"cu(da)?(Malloc|Free|Mem|Host|Stream|Event|\w*Texture|DeviceSynchronize)\w*(?=\s*\()",
    ),
    Facility("libuv", ENGINE, r"uv\.h", r"uv_(?!fs_)\w+(?=\s*\()"),
    Facility("libuv's file I/O", ("dataservice",), None, r"uv_fs_\w+"),
    Facility("HDF5", ("dataservice",), r"(.*/)?(hdf5|H5)\w*\.h", r"H5[A-Za-z]\w+"),
    Facility(
        "BLAS and LAPACK",
        ("kernels",),
        r"(.*/)?(cblas|lapack|openblas|f77blas)\w*\.h",
        r"(cblas|LAPACKE?|openblas)_\w+",
    ),
    Facility("FFTW", ("kernels",), r"fftw3\.h", r"fftwf?_\w+"),
    Facility("CHOLMOD", ("kernels",), r"(.*/)?cholmod\.h", r"cholmod_\w+"),
    Facility(
        "CUDA's libraries",
        ("kernels",),
        r"(cublas|cusolver|cusparse|cufft|cub/|thrust/).*",
        r"(cublas|cusolver|cusparse|cufft)[A-Z]\w*",
    ),
    Facility(
        "file-format and drawing libraries",
        ("filters/io",),
        r"(.*/)?(yaml|zlib|libdeflate|tiffio|png|jpeglib|netcdf|nifti\w*|segy|gdal\w*|cairo.*)\.h",
        r"(gz(d?open|read|write)|inflate|deflate|TIFF\w+|(png|jpeg|nc|cairo|yaml)_\w+)(?=\s*\()",
    ),
    Facility("threads", ENGINE, r"omp\.h", r"(pthread|thrd)_create|pragma\s+omp\s+parallel"),
    Facility("locks", (*ENGINE, "kernels"), r"(pthread|threads)\.h", r"(pthread|mtx)_\w+"),
    Facility(
        "allocation",
        ENGINE + CLIENTS,
        None,
        r"(malloc|calloc|realloc|aligned_alloc|posix_memalign|mmap)(?=\s*\()",
    ),
)

COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'""", re.S)
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def code_only(text: str) -> str:
    """Drops comments and literals, and keeps the line numbers."""
    return COMMENT_OR_LITERAL.sub(lambda match: " " + "\n" * match[0].count("\n"), text)


def is_public(path: Path) -> bool:
    return path.parts[1:3] == ("include", "weir")


def locate(root: Path, source: Path, name: str) -> Path | None:
    """The file of this project that an include names, relative to the root."""
    for folder in (source.parent, Path(), *(Path(layer, "include") for layer in LAYERS)):
        found = (root / folder / name).resolve()
        if found.is_file() and found.is_relative_to(root):
            return found.relative_to(root)
    return None


def include_faults(root: Path, source: Path, name: str) -> Iterator[str]:
    header = locate(root, source, name)
    if header is None:
        if name.startswith("weir/"):
            yield f"no layer holds {name}"
        return
    user, owner = source.parts[0], header.parts[0]
    if owner not in LAYERS[: LAYERS.index(user) + 1]:
        yield f"{user}/ may not include {header}, which is not in a layer below it"
    elif is_public(source) and not is_public(header):
        yield f"a public header may not include the internal {header}"
    elif user in CLIENTS and owner != user and not is_public(header):
        yield f"{user}/ may include only the public headers of {owner}/, not {header}"


def facility_faults(source: Path, included: str | None, code: str) -> Iterator[str]:
    for facility in FACILITIES:
        if any(source.is_relative_to(folder) for folder in facility.folders):
            continue
        if included:
            use = facility.headers and re.fullmatch(facility.headers, included)
        else:
            use = re.search(rf"\b(?:{facility.names})\b", code)
        if use:
            owners = ", ".join(f"{folder}/" for folder in facility.folders)
            yield f"{use[0]}: only {owners} may use {facility.name}"


def file_faults(root: Path, source: Path) -> Iterator[str]:
    text = (root / source).read_text()
    lines = zip(text.split("\n"), code_only(text).split("\n"), strict=True)
    for number, (line, code) in enumerate(lines, start=1):
        include = INCLUDE.match(line) if code.lstrip().startswith("#") else None
        faults = list(facility_faults(source, include and include[1], code))
        if include:
            faults += include_faults(root, source, include[1])
        yield from (f"{source}:{number}: {fault}" for fault in faults)


def main() -> int:
    root = Path(sys.argv[1]).resolve()
    paths = (path for layer in LAYERS for path in sorted((root / layer).rglob("*")))
    sources = [path.relative_to(root) for path in paths if path.suffix in SUFFIXES]
    faults = [fault for source in sources for fault in file_faults(root, source)]
    print(*faults, f"Layers: {len(faults)} breaches in {len(sources)} files", sep="\n")
    return 1 if faults or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
