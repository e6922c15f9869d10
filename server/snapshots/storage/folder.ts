import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, open, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { FileStore } from './store';

export function folderStore(root: string): FileStore {
  return {
    async put(key, bytes) {
      const file = join(root, key);
      const partial = `${file}.${randomUUID()}.partial`;
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      try {
        await writeFile(partial, bytes, { mode: 0o600, flush: true });
        await rename(partial, file);
      } finally {
        await rm(partial, { force: true });
      }
      // The record is about to say that the file is there, so its name must survive a power cut too.
      const folder = await open(dirname(file));
      await folder.sync().finally(() => folder.close());
    },
    get: (key) => createReadStream(join(root, key), { highWaterMark: 256 * 1024 }),
    async remove(key) {
      const folder = dirname(join(root, key));
      const names = await readdir(folder).catch((error: NodeJS.ErrnoException) =>
        error.code === 'ENOENT' ? [] : Promise.reject(error),
      );
      for (const name of names) if (name.startsWith(basename(key))) await rm(join(folder, name), { force: true });
    },
  };
}
