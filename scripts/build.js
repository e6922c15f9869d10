import { ensureBuild } from './setup.js';

await ensureBuild();
