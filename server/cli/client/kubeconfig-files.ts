import { mkdir, readFile, readlink, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { mergeKubeconfig, namespaceOfContext, type KubeconfigEntry } from '@/lib/access/merge-kubeconfig';
import { AppError, isAppError, messageOf } from '@/lib/errors';
import { decodeText } from '@/lib/files/text';
import { writePrivate } from '../../process/files';
import { withLock } from './file-lock';

/** Long enough to outlast a lock that a copy on another machine has abandoned. */
const KUBECTL_LOCK = { isShared: true, patienceMs: 20_000 };
const MOST_LINKS = 40;

/** The files that kubectl reads. An entry goes into the first, which wins over the others. */
export class KubeconfigFiles {
  private readonly first: string;
  private readonly others: string[];

  constructor(given: string | undefined) {
    const listed = given ? [given] : (process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? []);
    [this.first = join(homedir(), '.kube', 'config'), ...this.others] = listed.map((file) => resolve(file));
  }

  async requireReadable(): Promise<void> {
    await textOf(this.first);
  }

  /** Resolves to the file that was written. */
  async add(entry: KubeconfigEntry): Promise<string> {
    try {
      const names = await namesOf(this.first);
      const file = names.at(-1) ?? this.first;
      const write = async (): Promise<void> => {
        const namespace = await this.chosenNamespace(entry.name);
        await writePrivate(file, mergeKubeconfig(await textOf(file), { ...entry, namespace }));
      };
      // kubectl locks the name that it was given, which may be a link or the file itself.
      await names.reduceRight((inner, name) => () => withLock(`${name}.lock`, inner, KUBECTL_LOCK), write)();
      return file;
    } catch (error) {
      const unchanged = `${this.first} was not changed. ${messageOf(error)}`;
      if (isAppError(error, 'Unavailable')) throw new AppError(error.code, unchanged);
      throw new AppError('Invalid', `${unchanged.replace(/\.?$/, '.')} Fix that, or pass another --kubeconfig.`);
    }
  }

  /** The context may be in a later file, which the new entry is about to hide. */
  private async chosenNamespace(context: string): Promise<string | undefined> {
    for (const file of [this.first, ...this.others]) {
      const namespace = namespaceOfContext(await textOf(file).catch(() => ''), context);
      if (namespace !== undefined) return namespace;
    }
    return undefined;
  }
}

/** A path, then each that its links lead to. The last is the file to write, so that a link stays one even if it dangles. */
async function namesOf(path: string): Promise<string[]> {
  const names: string[] = [];
  for (let next: string | undefined = path; next !== undefined;) {
    await mkdir(dirname(next), { recursive: true, mode: 0o700 });
    const name: string = join(await realpath(dirname(next)), basename(next));
    if (names.push(name) > MOST_LINKS) throw new Error('Its links lead in a circle.');
    next = await readlink(name).then(
      (target) => resolve(dirname(name), target),
      () => undefined,
    );
  }
  return names;
}

async function textOf(file: string): Promise<string> {
  try {
    // Writing replaces the file, which must not happen to /dev/null.
    if (!(await stat(file)).isFile()) throw new Error('it is not a regular file');
    return decodeText(await readFile(file));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return '';
    const cause = messageOf(error).replace(/\.$/, '');
    throw new AppError('Invalid', `${file} cannot be read: ${cause}. Pass another --kubeconfig.`);
  }
}
