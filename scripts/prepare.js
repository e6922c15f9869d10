import { buildIfChanged } from './setup.js';

// npm runs this before it packs, and when it installs from git. It has installed the dependencies itself.
await buildIfChanged();
