import next from 'eslint-config-next/core-web-vitals';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

const NO_GLOBALS = 'State belongs to the process or to a cluster, which hands it to whatever needs it.';

export default defineConfig(
  globalIgnores(['.next', 'dist', 'test-results', 'next-env.d.ts']),
  next,
  typescript.configs.recommended,
  {
    files: ['components/**'],
    ignores: ['components/api/use-action.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          name: '@tanstack/react-query',
          importNames: ['useMutation'],
          message: 'useAction sends once, and reports a late failure.',
        },
      ],
    },
  },
  // Outside React, `use` is a word like any other.
  { ignores: ['{app,components}/**'], rules: { 'react-hooks/rules-of-hooks': 'off' } },
  {
    files: ['{app,components,lib,server,bench}/**/*.{ts,tsx}'],
    ignores: ['**/*.test.ts'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      'no-restricted-globals': ['error', ...['globalThis', 'global'].map((name) => ({ name, message: NO_GLOBALS }))],
      'no-restricted-properties': ['error', { object: 'Symbol', property: 'for', message: NO_GLOBALS }],
    },
  },
);
