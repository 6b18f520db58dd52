import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist"] },
  { extends: [js.configs.recommended], languageOptions: { globals: globals.node } },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  // A verb with no arguments has an empty request.
  { files: ["src/api.ts"], rules: { "@typescript-eslint/no-empty-object-type": "off" } },
);
