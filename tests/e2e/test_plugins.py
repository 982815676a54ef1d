"""Loading plugins, and what a user is told of one that cannot be loaded."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import BAD_INPUT, FAILED, run, weir
from projects import BUILD, INCLUDES, call, compile_plugin

PLUGIN = """
#include <weir/filter.h>

int helper(void);

static weir_status negate(weir_task *task)
{
    weir_view in = weir_task_input(task, 0), out = weir_task_output(task, 0);
    for (int64_t i = 0; i < in.rows * in.cols; i++)
        ((int64_t *)out.data)[i] = -((const int64_t *)in.data)[i];
    return WEIR_OK;
}

static const weir_filter filter = {
    .name = "negate", .inputs = {{"in", WEIR_I64}}, .outputs = {{"out", WEIR_I64}}, .cpu = negate};
WEIR_PLUGIN(&filter)
"""
NEEDS_HELPER = PLUGIN.replace("return WEIR_OK", "return helper()")
HELPER = "int helper(void) { return 0; }"

GRAPH = """
steps:
  range: {params: {rows: 1000, cols: 3}}
  negate: {inputs: range}
  write: {inputs: negate, params: {path: out.npy}}
"""


@pytest.fixture(autouse=True)
def graph(own_folder: None) -> None:
    Path("graph.yaml").write_text(GRAPH)


def assert_negates(*options: object, ranks: int = 1) -> None:
    weir("run", "graph.yaml", *options, ranks=ranks)
    assert np.array_equal(np.load("out.npy"), -np.arange(3000).reshape(1000, 3))


def assert_refused(plugin: object, *words: str, ranks: int = 1) -> None:
    outcome = run("run", "graph.yaml", "--plugin", plugin, ranks=ranks)
    outcome.refusal(BAD_INPUT, str(plugin), *words)
    assert not Path("out.npy").exists()


@pytest.mark.parametrize("ranks", [1, 3])
def test_bare_file_name_is_in_the_current_folder(ranks: int) -> None:
    compile_plugin("negate.so", PLUGIN, "-fvisibility=hidden")
    assert_negates("--plugin", "negate.so", ranks=ranks)
    system_library = run("run", "graph.yaml", "--plugin", "libm.so.6", ranks=ranks)
    system_library.refusal(BAD_INPUT, "libm.so.6", "no such file")


def test_plugin_in_cxx() -> None:
    describe = """
    static const weir_filter filter = [] {
        weir_filter made{"negate", "", {{"in", WEIR_I64}}, {{"out", WEIR_I64}}};
        made.cpu = negate;
        return made;
    }();
    WEIR_PLUGIN(&filter)
    """
    Path("plugin.cc").write_text(PLUGIN[: PLUGIN.index("static const weir_filter")] + describe)
    call("c++", "-shared", "-fPIC", *INCLUDES, "plugin.cc", "-o", "negate.so")
    assert_negates("--plugin", "negate.so")


def test_path_loads_plugins_and_skips_the_rest(monkeypatch: pytest.MonkeyPatch) -> None:
    compile_plugin("plugins/libhelper.so", HELPER)
    compile_plugin("plugins/negate.so", NEEDS_HELPER, "-Lplugins", "-lhelper", "-Wl,-rpath,$ORIGIN")
    Path("plugins/notes.txt").write_text("not a library")
    Path("plugins/link.so").symlink_to("negate.so")
    Path("current-folder.so").write_text("an empty entry must not lead here")
    monkeypatch.setenv("WEIR_PLUGIN_PATH", ":absent::plugins/:plugins/negate.so")
    assert_negates("--plugin", "plugins/negate.so")

    Path("plugins/broken.so").write_text("not a library")
    run("run", "graph.yaml").refusal(BAD_INPUT, "broken.so", "not a shared library")


def test_files_that_are_no_plugins() -> None:
    whole = compile_plugin("whole.so", PLUGIN).read_bytes()
    Path("short.so").write_bytes(whole[: len(whole) // 3])
    Path("empty.so").touch()
    os.mkfifo("pipe.so")
    Path("folder").mkdir()
    assert_refused("absent.so", "no such file")
    assert_refused("folder", "is a folder", "WEIR_PLUGIN_PATH")
    assert_refused("short.so", "cut short")
    for name in ("plugin.c", "empty.so", "pipe.so"):
        assert_refused(name, "not a shared library")
    assert_refused(compile_plugin("helper.so", HELPER), "not a plugin", "WEIR_PLUGIN()")


@pytest.mark.parametrize("ranks", [1, 3])
def test_other_abi_version(ranks: int) -> None:
    redefinition = "#undef WEIR_ABI_VERSION\n#define WEIR_ABI_VERSION 0\n"
    older = PLUGIN.replace("WEIR_PLUGIN", redefinition + "WEIR_PLUGIN")
    assert_refused(compile_plugin("old.so", older), "ABI version 0", "build it again", ranks=ranks)


def test_missing_symbols_and_libraries() -> None:
    assert_refused(compile_plugin("a.so", NEEDS_HELPER), "undefined symbol: helper", "link it")
    newer = NEEDS_HELPER.replace("helper", "weir_of_tomorrow")
    assert_refused(compile_plugin("b.so", newer), "weir_of_tomorrow", "headers of Weir")
    compile_plugin("elsewhere/libhelper.so", HELPER)
    plugin = compile_plugin("c.so", NEEDS_HELPER, "-Lelsewhere", "-lhelper")
    assert_refused(plugin, "libhelper.so", "LD_LIBRARY_PATH")


def test_name_that_is_taken() -> None:
    shutil.copy(compile_plugin("first.so", PLUGIN), "second.so")
    outcome = run("run", "graph.yaml", "--plugin", "first.so", "--plugin", "second.so")
    outcome.refusal(BAD_INPUT, "'negate'", "first.so", "second.so")
    assert_refused(compile_plugin("mine.so", PLUGIN.replace('"negate"', '"read"')), "two filters")


def test_bad_descriptor() -> None:
    assert_refused(compile_plugin("idle.so", PLUGIN.replace(".cpu = negate", "")), "negate")


@pytest.mark.gpu
def test_failed_launch_in_a_plugin_is_seen() -> None:
    """The CUDA file includes nothing of Weir, so only WEIR_PLUGIN can find its runtime."""
    Path("launch.cu").write_text("""
    __global__ void idle() {}
    extern "C" int helper(void) { idle<<<1, 5000>>>(); return 0; }
    """)
    launcher = "static weir_status launch(weir_task *task) { return helper(); }\nstatic const"
    source = PLUGIN.replace("static const", launcher).replace(".cpu =", ".cuda = launch, .cpu =")
    Path("plugin.c").write_text(source)
    call("nvcc", "-shared", "-Xcompiler=-fPIC", *INCLUDES, "plugin.c", "launch.cu", "-o", "bad.so")
    outcome = run("run", "graph.yaml", "--plugin", "bad.so", "--device", "gpu")
    outcome.refusal(FAILED, "negate", "bad.so", "invalid")
    assert not Path("out.npy").exists()


PROGRAM = """
#include <weir/basic.h>
#include <weir/engine.h>
#include <stdio.h>

__global__ void idle() {}

int main()
{
    weir_filter sink = {"sink", "", {{"in"}}};
    sink.cpu = [](weir_task *) { return WEIR_OK; };
    sink.cuda = [](weir_task *) { idle<<<1, 5000>>>(); return WEIR_OK; };
    weir_options options = {.device = WEIR_DEVICE_GPU};
    weir_range_params size = {10, 10};
    weir_session *session;
    weir_stream *numbers;
    if (weir_session_open(&options, &session))
        return 1;
    weir_graph *graph = weir_graph_create(session);
    weir_graph_add(graph, &weir_range_filter, &size, NULL, 0, &numbers);
    weir_graph_add(graph, &sink, NULL, &numbers, 1, NULL);
    puts(weir_graph_run(graph) ? weir_error_message() : "unnoticed");
}
"""


@pytest.mark.gpu
def test_failed_launch_in_a_program_is_seen() -> None:
    Path("program.cu").write_text(PROGRAM)
    library = [f"-L{BUILD}/lib", f"-Xlinker=-rpath={BUILD}/lib", "-lweir"]
    call("nvcc", *INCLUDES, "program.cu", "-o", "program", *library)
    assert "a CUDA call in ./program failed: invalid" in call("./program")
