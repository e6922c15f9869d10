import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { checkAddonSize } from '@/lib/addons/limits';
import { AppError, isAppError } from '@/lib/errors';
import { decodeText } from '@/lib/files/text';
import { cannot } from '../files';

const MANIFEST = /\.(ya?ml|json)$/i;
const STANDARD_INPUT = '-';

export interface Manifests {
  text: string;
  /** Each file, with the line of `text` at which it begins. */
  files: { path: string; firstLine: number }[];
}

/** Joins files, and the manifests under folders, into one stream of documents. */
export async function readManifests(paths: string[]): Promise<Manifests> {
  const manifests: Manifests = { text: '', files: [] };
  let [bytes, firstLine] = [0, 1];
  for (const path of new Set((await Promise.all(paths.map(filesAt))).flat())) {
    const chunks: Buffer[] = [];
    let text: string;
    try {
      // It counts as it reads, since a pipe has no size to ask for.
      for await (const chunk of (path === STANDARD_INPUT
        ? process.stdin
        : createReadStream(path)) as AsyncIterable<Buffer>) {
        checkAddonSize((bytes += chunk.length));
        chunks.push(chunk);
      }
      text = decodeText(Buffer.concat(chunks));
    } catch (error) {
      if (isAppError(error, 'Invalid')) throw new AppError('Invalid', `${path}: ${error.message}`);
      return cannot('read', path)(error);
    }
    // A render that failed leaves an empty file, which must not take its objects out of the fleet.
    if (text.trim() === '')
      throw new AppError('Invalid', `${nameOf(path)} is empty. Add manifests to it, or leave it out.`);
    manifests.text += manifests.files.length > 0 ? `\n---\n${text}` : text;
    manifests.files.push({ path, firstLine });
    firstLine += text.split('\n').length + 1;
  }
  return manifests;
}

const nameOf = (path: string): string => (path === STANDARD_INPUT ? 'Standard input' : path);

async function filesAt(path: string): Promise<string[]> {
  if (path === STANDARD_INPUT || !(await stat(path).catch(cannot('read', path))).isDirectory()) return [path];
  const files = (await readdir(path, { recursive: true }).catch(cannot('read', path)))
    .filter((file) => MANIFEST.test(file) && !/(^|[\\/])\./.test(file))
    .sort();
  if (files.includes('Chart.yaml'))
    throw new AppError(
      'Invalid',
      `${path} is a Helm chart. Render it with "helm template", and pass the rendered file instead.`,
    );
  if (files.length === 0) throw new AppError('Invalid', `The folder ${path} has no .yaml, .yml or .json file.`);
  return files.map((file) => join(path, file));
}

/** The server counts lines in the joined text, so this says which file a refusal is about, and where in it. */
export function inOwnFile(error: unknown, { files }: Manifests): unknown {
  const { line = 0, field } = isAppError(error) ? error.details : {};
  const file = files.findLast(({ firstLine }) => firstLine <= line);
  if (!isAppError(error) || field !== 'manifests' || !file) return error;
  const place = `${nameOf(file.path)}, line ${line - file.firstLine + 1}`;
  return new AppError(
    error.code,
    error.message.replace(/^Document \d+, line \d+/, () => place),
  );
}
