"""An installed Weir, outside the checkout: its files, its packages, and projects built on it."""

import re
import shlex
import shutil
import tarfile
from collections import Counter
from pathlib import Path

import harness
import numpy as np
import pytest
from harness import TESTS, run, weir
from projects import BUILD, ROOT, WARNINGS, assert_smoothed, build_project, call, save_field

pytestmark = pytest.mark.skipif(
    not (BUILD / "CPackConfig.cmake").exists(), reason="this build has nothing to install"
)


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Moved once installed, so that nothing can depend on the prefix."""
    folder = tmp_path_factory.mktemp("install")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "second home")


@pytest.fixture
def prefix(installed: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Makes the installed command the one that the harness runs."""
    monkeypatch.setattr(harness, "BINARY", installed / "bin" / "weir")
    return installed


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.rglob(pattern)
    return path


def copy_example(prefix: Path, name: str) -> Path:
    return shutil.copytree(prefix / "share/doc/weir/docs/examples" / name, Path(name))


def build_example(prefix: Path, name: str) -> Path:
    return build_project(copy_example(prefix, name), f"-DCMAKE_PREFIX_PATH={prefix}")


def assert_stencil_runs(plugin: object) -> None:
    field = save_field(300, 77)
    graph = ["run", "stencil/stencil.yaml", "input=field.npy", "output=out.npy"]
    weir(*graph, "--plugin", plugin, "--block", "8K", ranks=2)
    assert_smoothed("out.npy", field)


def assert_tree_works(prefix: Path) -> None:
    """The command uses the library beside it, solves, and runs a plugin built with pkg-config."""
    library = re.search(r"libweir\S+ => (.*) \(", call("ldd", harness.BINARY))[1]
    assert Path(library).resolve().is_relative_to(prefix)
    weir("gen", "laplace", 40, 1, 1, "-o", "line.h5")
    modes = 6 - 2 * np.cos(np.arange(1, 4) * np.pi / 41)
    assert weir("eig", "line.h5", "-k", 3)["eigenvalues"] == pytest.approx(modes)

    folder = only(prefix, "weir.pc").parent
    flags = shlex.split(call("pkg-config", "--cflags", "--libs", "weir", PKG_CONFIG_PATH=folder))
    source = copy_example(prefix, "stencil") / "stencil.c"
    call("cc", "-O3", "-shared", "-fPIC", source, "-o", "stencil.so", *flags, "-Wl,-z,defs")
    assert_stencil_runs("stencil.so")


def test_installed_tree(prefix: Path) -> None:
    assert_tree_works(prefix)


def test_nothing_points_back_at_the_checkout(prefix: Path) -> None:
    texts = [path.read_text() for path in (*prefix.rglob("*.cmake"), only(prefix, "weir.pc"))]
    for binary in (harness.BINARY, only(prefix, "libweir.so")):
        texts.append(call("readelf", "--dynamic", binary))
    assert not [text for text in texts if f"{ROOT}/" in text or f"{BUILD}/" in text]


def test_run_paths_leave_out_the_current_folder(installed: Path) -> None:
    for binary in (BUILD / "weir", BUILD / "lib/libweir.so", installed / "bin/weir"):
        for paths in re.findall(r"path: \[(.*)\]", call("readelf", "--dynamic", binary)):
            assert "" not in paths.split(":")


def public_headers(prefix: Path) -> list[Path]:
    return [path for path in sorted(prefix.glob("include/weir/*")) if path.name != "mpi.h"]


@pytest.mark.parametrize("compiler", ["cc -xc -std=c11", "c++ -xc++ -std=c++11"])
def test_each_header_stands_alone(prefix: Path, compiler: str) -> None:
    words = [*compiler.split(), *WARNINGS, "-Wconversion", "-Wshadow", f"-I{prefix}/include"]
    headers = public_headers(prefix)
    assert {path.name for path in ROOT.glob("*/include/weir/*")} == {
        "mpi.h",
        *(path.name for path in headers),
    }
    call(*words, "-fsyntax-only", *headers)
    needed = call(*words, "-M", *headers)
    assert not re.findall(r"/(?:mpi|cuda\w*|hdf5|H5\w+|hwloc|uv)\.h", needed)
    call(f"mpi{words[0]}", *words[1:], "-w", "-fsyntax-only", prefix / "include/weir/mpi.h")


def test_exports_are_what_the_headers_declare(prefix: Path) -> None:
    symbols = call("nm", "--dynamic", "--defined-only", only(prefix, "libweir.so"))
    exported = {line.split()[-1] for line in symbols.splitlines()}
    includes = "".join(f"#include <weir/{path.name}>\n" for path in public_headers(prefix))
    Path("all.c").write_text(includes)
    call("cc", f"-I{prefix}/include", "-fsyntax-only", "-aux-info", "functions", "all.c")
    declared = set(re.findall(r"extern .*?\b(weir_\w+)(?: \(|;)", Path("functions").read_text()))
    code = call("cc", f"-I{prefix}/include", "-E", "all.c")
    declared |= set(re.findall(r"extern [^;(]*\b(weir_\w+)(?:\[\w*\])?;", code))
    assert exported == declared - {"weir_own_cuda_last_error", "weir_own_cuda_error_text"}


def help_pages(*command: str) -> dict[tuple[str, ...], str]:
    """The help of a command and of all under it."""
    pages = {command: run(*command, "--help").stdout}
    listing = pages[command].partition("Commands, each")[2].partition("\n\n")[0]
    for child in re.findall(r"^  (\S+)", listing, re.M):
        pages |= help_pages(*command, child)
    return pages


def complete(prefix: Path, *words: str) -> set[str]:
    script = """source "$0"; COMP_WORDS=(weir "$@"); COMP_CWORD=$#
                _weir; printf '%s\\n' "${COMPREPLY[@]}" """
    offers = call("bash", "-c", script, prefix / "share/bash-completion/completions/weir", *words)
    return set(offers.splitlines()) - {""}


def test_manual_and_completion_cover_the_help(prefix: Path) -> None:
    manual = call("groff", "-man", "-Tascii", "-P-cbou", "-rLL=300n", only(prefix, "weir.1"))
    pages = help_pages()
    assert ("gen", "laplace") in pages
    for command, page in pages.items():
        options = set(re.findall(r"^  (--?[a-z][\w-]*)", page, re.M))
        assert "--memory" in options
        assert options <= complete(prefix, *command, "-")
        assert options <= set(re.split(r"[\s,]+", manual))
        assert " ".join(("weir", *command)) in manual


def test_completion_of_values(prefix: Path) -> None:
    Path("ring of 8.h5").touch()
    Path("room").mkdir()
    assert complete(prefix, "--threads", "2", "gen", "la") == {"laplace"}
    assert complete(prefix, "eig", "--which", "") == {"smallest", "largest"}
    assert complete(prefix, "eig", "--device", "=", "g") == {"gpu"}
    assert complete(prefix, "eig", "--json", "r") == {"ring of 8.h5", "room"}
    assert complete(prefix, "eig", "--scratch", "r") == {"room"}
    assert complete(prefix, "eig", "-k", "") == set()


def test_stencil_example(prefix: Path) -> None:
    assert_stencil_runs(build_example(prefix, "stencil") / "stencil.so")


def test_word_count_example(prefix: Path) -> None:
    plugin = build_example(prefix, "wordcount") / "wordcount.so"
    words = np.random.default_rng(1).choice(["weir", "lock", "sluice", "mill"], 5000).tolist()
    Path("text.txt").write_text(" ".join(words))
    graph = ["run", "wordcount/wordcount.yaml", "input=text.txt", "output=counts.txt"]
    weir(*graph, "--plugin", plugin, ranks=2)
    lines = [line.split() for line in Path("counts.txt").read_text().splitlines()]
    assert {word: int(count) for word, count in lines} == Counter(words)


def test_conjugate_gradients_example(prefix: Path) -> None:
    program = build_example(prefix, "cg") / "cg"
    weir("gen", "laplace", 300, 1, 1, "-o", "line.h5")
    right_side = np.random.default_rng(2).standard_normal(300)
    np.save("b.npy", right_side)
    call(TESTS / "mpirun.sh", 2, program, "line.h5", "b.npy", "x.npy")
    matrix = 6 * np.eye(300) - np.eye(300, k=1) - np.eye(300, k=-1)
    assert np.load("x.npy").ravel() == pytest.approx(np.linalg.solve(matrix, right_side), abs=1e-9)


def build_new_filter(*, cuda: bool) -> tuple[Path, str]:
    """The project's build folder, and what its tests print. CMake reserves the name as a target."""
    weir("new-filter", "test")
    build = build_project(Path("test"), cuda=cuda)
    return build, call("ctest", "--test-dir", build, "--verbose")


@pytest.mark.parametrize("maker", ["installed", "built"])
def test_new_filter_finds_its_maker(maker: str, request: pytest.FixtureRequest) -> None:
    home = request.getfixturevalue("prefix") if maker == "installed" else BUILD
    build, report = build_new_filter(cuda=False)
    assert f"Weir_DIR:PATH={home}/" in (build / "CMakeCache.txt").read_text()
    assert re.search(r"cpu_against_formula \.+ +Passed", report)
    assert "Skipped the GPU: the plugin was built without CUDA" in report

    assert "110.5" in run("run", "test/graph.yaml", "gain=10").stdout
    field = save_field(100, 7)
    weir("run", "test/files.yaml", "input=field.npy", "output=out.npy", "gain=3", ranks=2)
    assert np.array_equal(np.load("out.npy"), field * 3)


@pytest.mark.gpu(needed=False)
@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no CUDA compiler")
def test_new_filter_with_cuda(prefix: Path) -> None:
    build, report = build_new_filter(cuda=True)
    assert "built without CUDA" not in report
    if weir("info")["gpu"] is None:
        assert "Skipped the GPU: no GPU can be used" in report
        return
    assert re.search(r"gpu_against_cpu \.+ +Passed", report)
    kernel = Path("test/test.cu")
    kernel.write_text(kernel.read_text().replace("to[i] = ", "to[i] = 1 + "))
    call("cmake", "--build", build)
    with pytest.raises(AssertionError, match="row 0, column 0 is"):
        call("ctest", "--test-dir", build, "--verbose")


def test_tutorial_quotes_real_code(prefix: Path) -> None:
    weir("new-filter", "brighten")
    docs = prefix / "share/doc/weir/docs"
    files = [*Path("brighten").iterdir(), *docs.glob("examples/*/*")]
    code = "".join(path.read_text() for path in files)
    quotes = re.findall(r"```c\n(.*?)```", (docs / "tutorial.md").read_text(), re.S)
    assert quotes
    assert not [quote for quote in quotes if quote not in code]


def pack(generator: str, pattern: str) -> Path:
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", Path.cwd())
    (package,) = Path().glob(pattern)
    return package


def test_tarball(monkeypatch: pytest.MonkeyPatch) -> None:
    with tarfile.open(pack("TGZ", "weir-*.tar.gz")) as archive:
        (top,) = {name.partition("/")[0] for name in archive.getnames()}
        call("tar", "-xf", archive.name)
    monkeypatch.setattr(harness, "BINARY", Path(top, "bin/weir").resolve())
    assert_tree_works(Path(top).resolve())


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="this is not Debian or Ubuntu")
def test_deb(monkeypatch: pytest.MonkeyPatch) -> None:
    package = pack("DEB", "weir_*.deb")
    needs = call("dpkg-deb", "--field", package, "Depends")
    for name in ("libopenmpi", "libhdf5", "libjansson", "libyaml", "liblapacke", "libopenblas"):
        assert name in needs
    assert "cuda" not in needs
    call("dpkg-deb", "--extract", package, "root")
    monkeypatch.setattr(harness, "BINARY", Path("root/usr/bin/weir").resolve())
    assert_tree_works(Path("root/usr").resolve())


def test_another_project_embeds_weir() -> None:
    Path("main.c").touch()
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(outer C)
        add_subdirectory("{ROOT}" weir)
        add_executable(static main.c)
        target_link_libraries(static weir_filters)
        add_executable(shared main.c)
        target_link_libraries(shared Weir::weir)
        weir_add_plugin(plugin main.c)
    """)
    call("cmake", "-S", ".", "-B", "build", "-DWEIR_CUDA=OFF", "-DWEIR_TESTS=OFF")
    assert not Path("build/CPackConfig.cmake").exists()
    assert "libweir.so" in Path("build/CMakeFiles/shared.dir/link.txt").read_text()
    assert "libweir_runtime.a" in Path("build/CMakeFiles/static.dir/link.txt").read_text()
