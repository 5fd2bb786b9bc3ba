//! Finds `libtvm_ffi.so` by asking `tvm-ffi-config`.

use std::ffi::OsString;
use std::os::unix::{ffi::OsStringExt, fs::symlink};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs};

fn library_folder() -> Result<PathBuf, String> {
    let program = env::var_os("TVM_FFI_CONFIG").unwrap_or("tvm-ffi-config".into());
    let mut output = Command::new(&program).arg("--libdir").output().map_err(|error| {
        format!(
            "cannot run {program:?}: {error}. Install tvm-ffi-typed with pip, then activate its \
             environment or set TVM_FFI_CONFIG to the path of its tvm-ffi-config."
        )
    })?;
    if !output.status.success() {
        let reason = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program:?} --libdir failed: {reason}"));
    }
    output.stdout.truncate(output.stdout.trim_ascii_end().len());
    Ok(OsString::from_vec(output.stdout).into())
}

fn link() -> Result<(), String> {
    println!("cargo:rerun-if-env-changed=TVM_FFI_CONFIG");
    println!("cargo:rerun-if-env-changed=PATH");
    let folder = library_folder()?;
    println!("cargo:rerun-if-changed={}", folder.display());

    // A run path does not reach the crates that depend on this one. But for `cargo run` and
    // `cargo test`, Cargo puts link folders inside its target folder on the library path.
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    for name in ["libtvm_ffi.so", "libtvm_ffi_backend.so"] {
        let _ = fs::remove_file(out.join(name));
        symlink(folder.join(name), out.join(name)).map_err(|error| format!("{name}: {error}"))?;
    }
    println!("cargo:rustc-link-search=native={}", out.display());
    println!("cargo:rustc-link-lib=dylib=tvm_ffi");
    println!("cargo:libdir={}", folder.display());
    for argument in ["-Xlinker", "-rpath", "-Xlinker", &folder.to_string_lossy()] {
        println!("cargo:rustc-link-arg={argument}");
    }
    Ok(())
}

fn main() -> ExitCode {
    match link() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}
