import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["built/", "types/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["src/**", "example/**", "dashboard/**", "compare/**"], languageOptions: { globals: globals.browser } },
  { files: ["test/**"], languageOptions: { globals: globals.node } },
];
