"""The Rust crate: its own tests and lints, and use from another crate."""

import json
from pathlib import Path

import pytest
from support import native
from support.external import ROOT

pytestmark = pytest.mark.tooling


def test_crate_tests(cargo):
    assert "panics_stop_at_the_boundary ... ok" in cargo("test", "--locked").stdout


def test_clippy(cargo):
    done = cargo("clippy", "--all-targets", "--", "-D", "warnings", check=False)
    assert done.returncode == 0, done.stderr


def test_a_dependent_crate_needs_no_library_path(cargo, tmp_path):
    crate = tmp_path / "my café"
    (crate / "src").mkdir(parents=True)
    path = json.dumps(str(ROOT / "rust"), ensure_ascii=False)
    (crate / "Cargo.toml").write_text(
        '[package]\nname = "user"\nversion = "0.1.0"\nedition = "2021"\n'
        f"[dependencies]\ntvm-ffi-typed = {{ path = {path} }}\n",
        encoding="utf-8",
    )
    (crate / "src" / "main.rs").write_text("""
        fn main() -> tvm_ffi::Result<()> {
            let module = tvm_ffi::Module::load(std::env::args().nth(1).unwrap())?;
            print!("{}", module.get_function("threads")?.call(())?.get::<i32>()?);
            Ok(())
        }
    """)
    library = native.build(Path(__file__).with_name("kernel.c"))
    assert cargo("run", library, cwd=crate, TVM_NUM_THREADS="3").stdout == "3"


def test_a_missing_runtime_is_explained(cargo, tmp_path):
    variables = {"TVM_FFI_CONFIG": str(tmp_path / "absent"), "CARGO_TARGET_DIR": str(tmp_path)}
    done = cargo("check", check=False, **variables)
    assert done.returncode != 0
    assert "Install tvm-ffi-typed with pip" in done.stderr
