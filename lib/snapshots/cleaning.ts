import { z } from 'zod';
import { digest } from '../digest';
import { AppError, orUndefined } from '../errors';
import { isMap } from '../json';
import { labelFault, subdomainFault } from '../kube/dns';
import { keyOf } from '../kube/object';
import { CLUSTER_ROLE_BINDINGS, qualifiedName, ROLE_BINDINGS, typeMeta, type Resource } from '../kube/resources';
import type { ApiType } from '../mapper/type';
import { count, plural } from '../numbers';
import type { Scope } from '../schemas/scope';
import { CRD_TYPE, forCopy, reasonToLeave, savedTypes, type Content } from './contents';
import { HEADER, MOST_SAVED } from './format';
import type { SnapshotJournal } from './journal';
import { MOST_DEPTH, parseLossless, unparsedAt } from './json';
import { addLeftOut, addSkipped, emptyReport } from './report';

/*
 * Makes a snapshot of a file that anybody may have written. A restore sends each object to the path that its type's
 * group and plural spell, so those two decide what an object is, whatever else the file claims.
 */

export const MOST_IN_FILE = {
  types: 5_000,
  /** With blank ones. */
  lines: 1_000_000,
  /** More than the largest object that etcd holds, even with every character escaped. */
  lineBytes: 10 * 2 ** 20,
  /** In one line. Parsing a line cannot be interrupted, and its cost grows with these. */
  values: 250_000,
};

export const NEVER_SAVED = 'No snapshot holds objects of their type.';
const AGAIN = 'Download the snapshot again, and upload that file.';

/** The core group takes no new types, and its other paths are requests such as `bindings`, or parts of a namespace. */
const CORE_TYPES = new Set([
  ...['configmaps', 'endpoints', 'limitranges', 'namespaces', 'persistentvolumeclaims', 'persistentvolumes', 'pods'],
  ...['podtemplates', 'replicationcontrollers', 'resourcequotas', 'secrets', 'serviceaccounts', 'services'],
]);
/** What is sent to these groups is answered, and not stored. */
const REVIEW_GROUPS = ['authentication.k8s.io', 'authorization.k8s.io'];
/** The API server reads these as verbs, and takes the next part of the path for the type. */
const PATH_VERBS = ['watch', 'proxy'];

const word = (what: string, isValid: (text: string) => boolean): z.ZodString =>
  z.string().refine(isValid, `is not ${what}`);
const label = word('a DNS label', (text) => !labelFault(text));
const group = word('an API group', (text) => text === '' || !subdomainFault(text));
/** Kubernetes' own rule for any name that can be part of a path. */
const segment = word('a name that Kubernetes allows', (text) => !/^\.{0,2}$|[/%]|\p{Surrogate}/u.test(text));
const texts = z.record(z.string(), z.string()).optional();
/** For what is shown as it is, on a terminal too. */
const shown = z.string().transform((text) => text.slice(0, 1000).replace(/\p{Cc}/gu, ' '));

const TIME = /^\d{4}-\d\d-\d\d[T ][\d:.]{5,20}(Z|[+-]\d\d:?\d\d)$/;

const headerSchema = z.object({
  version: z.literal(HEADER.version),
  takenAt: word('a time with a zone, such as 2030-01-31T18:00:00Z', (text) => TIME.test(text) && Date.parse(text) > 0),
});
const typeSchema = z.object({
  type: z.object({
    group,
    version: label,
    kind: word('a kind', (text) => !labelFault(text.toLowerCase())),
    plural: label.refine((text) => !PATH_VERBS.includes(text), 'is not the name of a type'),
    scope: z.enum(['Namespaced', 'Cluster']),
  }),
});
const endSchema = z.object({
  end: z.object({
    objects: z.int(),
    skipped: z.array(z.object({ type: shown, namespace: shown.optional(), name: shown.optional(), reason: shown })),
    skippedCount: z.int().optional(),
    oneMoment: z.boolean().optional(),
  }),
});
const objectSchema = z.object({
  metadata: z.object({
    name: segment,
    namespace: label.optional(),
    labels: texts,
    annotations: texts,
    finalizers: z.array(z.string()).optional(),
    managedFields: z.array(z.object({ manager: z.string().optional() })).optional(),
    ownerReferences: z
      .array(z.object({ apiVersion: z.string(), kind: z.string(), name: segment, uid: z.string() }))
      .optional(),
  }),
});
const bindingSchema = z.object({
  roleRef: z.object({ kind: z.string(), name: segment }),
  subjects: z.array(z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() })).nullish(),
});
const blankOr = (schema: z.ZodString): z.ZodType => schema.or(z.literal('')).optional();
/** The further fields that decide what is dropped, or that name something which a restore may look up. */
const SCHEMAS_BY_TYPE = new Map<string, z.ZodType>([
  [qualifiedName(ROLE_BINDINGS), bindingSchema],
  [qualifiedName(CLUSTER_ROLE_BINDINGS), bindingSchema],
  ['secrets', z.object({ type: z.string().optional() })],
  [
    'persistentvolumes',
    z.object({
      spec: z.object({ claimRef: z.object({ namespace: blankOr(label), name: blankOr(segment) }).optional() }),
    }),
  ],
  ['persistentvolumeclaims', z.object({ spec: z.object({ volumeName: blankOr(segment) }) })],
  [
    CRD_TYPE,
    z.object({
      spec: z.object({ group, names: z.object({ plural: label }), versions: z.array(z.object({ name: label })) }),
    }),
  ],
]);

type FileType = Resource & { scope: Scope };

/** What one line of the file comes to in the snapshot. */
export type Cleaned =
  { is: 'header' } | { is: 'type'; type: FileType } | { is: 'object'; type: FileType; object: Content };

function isSaved(type: FileType): boolean {
  if (type.group === '' ? !CORE_TYPES.has(type.plural) : REVIEW_GROUPS.includes(type.group)) return false;
  return savedTypes([{ ...type, verbs: ['create', 'delete', 'list'] } as unknown as ApiType]).length > 0;
}

/** Takes a file's lines in turn, and fills in the snapshot's report. No refusal quotes an object's contents. */
export class Cleaner {
  /** How many lines it has taken. */
  line = 0;
  private part: 'header' | 'contents' | 'ended' = 'header';
  private objects = 0;
  private current?: { type: FileType; name: string; isSaved: boolean; seen: Set<string> };
  private readonly types = new Set<string>();

  constructor(private readonly snapshot: SnapshotJournal) {
    Object.assign(snapshot, emptyReport());
  }

  /** Undefined if the line is dropped. */
  take(line: string): Cleaned | undefined {
    if (++this.line > MOST_IN_FILE.lines)
      throw this.tooLarge(`is past the limit of ${count(MOST_IN_FILE.lines)} lines`);
    const text = line.trim();
    if (text === '') return undefined;
    const entry = this.parse(text);
    if (this.part === 'header') return this.takeHeader(entry);
    if (this.part === 'ended') throw this.invalid('comes after the line that ends the snapshot');
    if (!entry) throw this.invalid('is not a whole JSON object');
    if ('metadata' in entry) return this.takeObject(entry);
    if ('type' in entry) return this.takeType(entry);
    if ('end' in entry) return void this.takeEnd(entry);
    throw this.invalid('is neither a type, an object with metadata, nor the end of the snapshot');
  }

  /** Call when there are no more lines. */
  finish(): void {
    if (this.part === 'header') throw new AppError('Invalid', `The file is empty. ${AGAIN}`);
    if (this.part === 'contents')
      throw new AppError('Invalid', `The file is cut short: it stops at line ${this.line}, before its end. ${AGAIN}`);
  }

  private parse(text: string): Record<string, unknown> | undefined {
    if (!text.startsWith('{')) return undefined;
    const { depth, values } = unparsedAt(text, 0);
    if (depth > MOST_DEPTH) throw this.tooLarge(`is nested more than ${count(MOST_DEPTH)} levels deep`);
    if (values > MOST_IN_FILE.values) throw this.tooLarge(`has over ${count(MOST_IN_FILE.values)} values`);
    const entry = orUndefined(() => parseLossless(text));
    return isMap(entry) ? entry : undefined;
  }

  /** The id, the cluster path and what it undoes are of another installation, and mean nothing here. */
  private takeHeader(entry: Record<string, unknown> | undefined): Cleaned {
    if (entry?.format !== HEADER.format)
      throw this.invalid(
        "is not a snapshot's header",
        'Upload a file that Planedeck gave you, with one JSON value on each line.',
      );
    if (typeof entry.version === 'number' && entry.version > HEADER.version)
      throw this.invalid(`names version ${entry.version} of the format`, 'Upgrade Planedeck to read it.');
    this.snapshot.takenAt = new Date(this.read(headerSchema, entry).takenAt).toISOString();
    this.part = 'contents';
    return { is: 'header' };
  }

  private takeType(entry: object): Cleaned | undefined {
    const { type } = this.read(typeSchema, entry);
    const name = qualifiedName(type);
    if (this.types.has(name)) throw this.invalid(`begins the type ${name} for the second time`);
    if (this.types.add(name).size > MOST_IN_FILE.types)
      throw this.tooLarge(`is past the limit of ${count(MOST_IN_FILE.types)} types`);
    this.current = { type, name, isSaved: isSaved(type), seen: new Set() };
    // Without its line, a restore with prune leaves the type alone too.
    return this.current.isSaved ? { is: 'type', type } : undefined;
  }

  private takeObject(entry: Record<string, unknown>): Cleaned | undefined {
    if (!this.current) throw this.invalid('is an object, but no type has come before it');
    if (++this.objects > MOST_SAVED.objects)
      throw this.tooLarge(`is past the limit of ${count(MOST_SAVED.objects)} objects`);
    const { type, name, seen } = this.current;
    const { metadata } = this.read(objectSchema, entry);
    this.read(SCHEMAS_BY_TYPE.get(name) ?? z.unknown(), entry);
    if (Object.entries(typeMeta(type)).some(([field, value]) => (entry[field] ?? value) !== value))
      throw this.invalid(`has another apiVersion or kind than its type, ${name}`);
    if ((metadata.namespace !== undefined) !== (type.scope === 'Namespaced'))
      throw this.invalid(`has ${metadata.namespace ? 'a' : 'no'} namespace, but the scope of ${name} is ${type.scope}`);
    // A restore judges the first copy by what is in the control plane, and would write a second one blindly.
    const key = keyOf(metadata);
    const before = seen.size;
    if (seen.add(key.length > 128 ? digest(key) : key).size === before)
      throw this.invalid('has the same name as an earlier object of its type');

    const left = this.current.isSaved ? reasonToLeave(name, entry as Content) : NEVER_SAVED;
    const { object, reason } = left ? { object: undefined, reason: left } : forCopy(name, entry as Content);
    if (reason) addLeftOut(this.snapshot, { ...metadata, type: name, name: shown.parse(metadata.name) }, reason);
    if (!object) return undefined;
    this.snapshot.objects++;
    return { is: 'object', type, object };
  }

  private takeEnd(entry: object): void {
    const { snapshot } = this;
    const { objects, skipped, skippedCount, oneMoment } = this.read(endSchema, entry).end;
    if (objects !== this.objects)
      throw this.invalid(
        `counts ${plural(objects, 'object')}, but the file has ${count(this.objects)}`,
        `If you have added or removed objects, correct that number. ${AGAIN.replace('Download', 'Otherwise download')}`,
      );
    for (const { reason, ...item } of skipped) addSkipped(snapshot, item, reason);
    // An older file does not say whether more was skipped than a full list names, and prune must not assume so.
    const mayLackMore = skippedCount === undefined && skipped.length >= 100;
    snapshot.skippedCount = Math.max(skipped.length + Number(mayLackMore), skippedCount ?? 0);
    snapshot.oneMoment = oneMoment;
    this.part = 'ended';
  }

  private read<Schema extends z.ZodType>(schema: Schema, entry: object): z.output<Schema> {
    const { data, error } = schema.safeParse(entry);
    if (!error) return data;
    const [issue] = error.issues;
    const field = shown.parse(issue?.path.join('.').slice(0, 100) ?? '');
    throw this.invalid(
      `cannot be used, since its ${field} ${issue?.code === 'custom' ? issue.message : 'is not valid'}`,
    );
  }

  private invalid(fault: string, wayOn = `Correct that line, or ${AGAIN.toLowerCase()}`): AppError {
    return new AppError('Invalid', `Line ${this.line} of the file ${fault}. ${wayOn}`);
  }

  private tooLarge(fault: string): AppError {
    return new AppError('TooLarge', `Line ${this.line} of the file ${fault}. ${TAKE_OUT}`);
  }
}

export const TAKE_OUT = 'Take the excess out of the file, and correct the count in its last line.';
