import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isMissing, isRefused, type FileStore, type StoredFile } from './store';

const PARTIAL = /\.[0-9a-f-]{36}\.partial$/;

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
    list: (prefix) => filesIn(root, prefix.slice(0, prefix.lastIndexOf('/') + 1), prefix),
    async remove(key) {
      const folder = dirname(join(root, key));
      const names = await readdir(folder).catch((error: NodeJS.ErrnoException) =>
        error.code === 'ENOENT' ? [] : Promise.reject(error),
      );
      for (const name of names)
        if (name.replace(PARTIAL, '') === basename(key)) await rm(join(folder, name), { force: true });
      return true;
    },
    eraseOldVersions: async () => true,
  };
}

/** `folder` is empty, or ends with a slash. */
async function* filesIn(root: string, folder: string, prefix: string): AsyncIterable<StoredFile> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch((error: unknown) =>
    // A volume has folders of its own, such as lost+found.
    isMissing(error) || (isRefused(error) && folder.length > prefix.length) ? [] : Promise.reject(error),
  );
  const wanted = entries.filter(({ name }) => (folder + name).startsWith(prefix) && !PARTIAL.test(name));
  const files = wanted
    .filter((entry) => entry.isFile())
    .map(({ name }) =>
      stat(join(root, folder, name)).then(
        ({ size, mtime }) => [{ key: folder + name, bytes: size, modifiedAt: mtime.toISOString() }],
        (error: unknown) => (isMissing(error) ? [] : Promise.reject(error)),
      ),
    );
  yield* (await Promise.all(files)).flat();
  for (const entry of wanted) if (entry.isDirectory()) yield* filesIn(root, `${folder}${entry.name}/`, prefix);
}
