// The types of go.js, which scripts/wasm.sh writes beside this file.

/** Runs Go's wasm_exec.js with `scope` as its global object, so that it leaves the page's alone. */
export default function runtime(scope: object): {
  importObject: WebAssembly.Imports;
  /** Resolves if the program exits. */
  run(instance: WebAssembly.Instance): Promise<void>;
};

/** The URL of the modules that belong with this file. Only a relay adds it, as it serves the file. */
export const folder: string | undefined;
