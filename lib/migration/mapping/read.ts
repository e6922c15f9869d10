import { AppError } from '../../errors';
import { decodeText, isArchive, lineError } from '../../files/text';
import { labelFault } from '../../kube/dns';
import { documentEntries, tableEntries } from './entries';

const MAX_BYTES = 10_000_000;

/** Call it with a file's size before reading the file. */
export function checkMappingSize(bytes: number): void {
  if (bytes > MAX_BYTES) throw new AppError('TooLarge', 'The mapping file is over 10 MB.');
}

function decode(bytes: Uint8Array): string {
  if (isArchive(bytes)) {
    throw new AppError('Invalid', 'The mapping file is a workbook or an archive. Save it as CSV.');
  }
  // A spreadsheet may save its other columns in a legacy encoding.
  return decodeText(bytes, { fatal: false });
}

const quote = (text: string): string => JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);

/**
 * Reads a CSV, YAML or JSON file that assigns namespaces to the `known` control planes. A row with no namespace
 * assigns nothing, so an exported file can be filled in bit by bit.
 */
export function readMapping(bytes: Uint8Array, known: ReadonlySet<string>): Record<string, string> {
  checkMappingSize(bytes.length);
  const text = decode(bytes);
  const entries = tableEntries(text) ?? documentEntries(text, MAX_BYTES);
  if (!entries) {
    const expected = 'a header row with "name" and "namespace", or YAML or JSON that maps names to namespaces';
    throw new AppError('Invalid', `The mapping file ${text.trim() ? `needs ${expected}` : 'is empty'}.`);
  }

  const lines = new Map<string, number>();
  for (const { line, name, namespace } of entries) {
    if (!name) throw lineError(line, 'the name is missing');
    if (!known.has(name)) throw lineError(line, `there is no cluster-scoped control plane named ${quote(name)}`);
    if (!namespace) continue;
    const earlier = lines.get(name);
    if (earlier) throw lineError(line, `${quote(name)} was already assigned on line ${earlier}`);
    const fault = labelFault(namespace);
    if (fault) throw lineError(line, `the namespace ${quote(namespace)} ${fault}`);
    lines.set(name, line);
  }
  if (lines.size === 0) throw new AppError('Invalid', 'The mapping file assigns no namespace.');
  return Object.fromEntries(
    entries.filter(({ namespace }) => namespace).map(({ name, namespace }) => [name, namespace]),
  );
}
