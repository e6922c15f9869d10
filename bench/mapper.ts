/* What a fleet's type tables weigh, beside a whole table for each control plane. The built-in types are a real server's. */
import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { qualifiedName } from '@/lib/kube/resources';
import { readAggregated } from '@/lib/mapper/discovery';
import { TypeTables } from '@/lib/mapper/tables';
import { VERBS, type ServedType } from '@/lib/mapper/type';
import { hash8 } from '@/lib/names/parts';
import { resolveBinaries } from '@/server/sandbox/binaries/resolve';
import { startKubernetes } from '@/server/sandbox/kubernetes';
import { freePort } from '@/server/sandbox/ports';
import { KnownTypes } from '@/server/shared-server/known-types';

const SIZE = Number(process.argv[2] ?? 10_000);
const CRDS_EACH = 5;
const TARGET_MB = 50;

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc') as () => void;

async function builtinTypes(): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
  const binaries = await resolveBinaries({ say: console.log });
  const kubernetes = await startKubernetes({ directory, binaries, port: await freePort(), tokens: {} });
  try {
    return JSON.stringify((await kubernetes.apiServer.admin.mapper()).all());
  } finally {
    await kubernetes.stop();
    await rm(directory, { recursive: true, force: true });
  }
}

/** No two control planes share a name, which is the worst case. */
function customTypes(plane: number): readonly ServedType[] {
  const items = Array.from({ length: CRDS_EACH }, (_, index) => {
    const kind = `WidgetPolicy${plane}x${index}`;
    const singularResource = kind.toLowerCase();
    const entry = { resource: `${singularResource}s`, singularResource, responseKind: { kind }, scope: 'Namespaced' };
    const resources = [{ ...entry, verbs: VERBS, shortNames: [`wp${plane}x${index}`] }];
    return { metadata: { name: `api-${index}.team-${plane}.example.com` }, versions: [{ version: 'v1', resources }] };
  });
  return readAggregated(JSON.parse(JSON.stringify({ kind: 'APIGroupDiscoveryList', items })))?.types ?? [];
}

async function weigh(label: string, build: () => { size: number }): Promise<number> {
  const heap = async (): Promise<number> => {
    // What a WeakRef points to is held until the turn ends.
    await new Promise((resolve) => setImmediate(resolve));
    collect();
    return process.memoryUsage().heapUsed / 1e6;
  };
  const before = await heap();
  const held = build();
  const megabytes = (await heap()) - before;
  console.log(`${label.padEnd(44)}${megabytes.toFixed(1).padStart(8)} MB for ${held.size} control planes`);
  return held.size === SIZE ? megabytes : Infinity;
}

const builtin = await builtinTypes();
const catalogOf = (plane: number): { types: ServedType[]; unavailable: string[] } => ({
  types: [...(JSON.parse(builtin) as ServedType[]), ...customTypes(plane)],
  unavailable: [],
});
const planes = Array.from({ length: SIZE }, (_, plane) => plane);

console.log(
  `${catalogOf(0).types.length - CRDS_EACH} built-in types, and ${CRDS_EACH} CRDs in each control plane; heap`,
);
await weigh('Baseline: a whole table each', () => new Map(planes.map((plane) => [plane, catalogOf(plane)])));
const shared = await weigh('Shared built-ins, with CRD versions and cache', () => {
  const [tables, known] = [new TypeTables(), new KnownTypes()];
  for (const plane of planes) {
    const mapper = tables.mapperOf(catalogOf(plane));
    const crds = new Map(mapper.dynamic.map((type, index) => [qualifiedName(type), `${plane}00${index}`]));
    known.keep(randomUUID(), { mapper, native: hash8(String(plane)), crds });
  }
  return known;
});
console.log(`The target of ${TARGET_MB} MB is ${shared < TARGET_MB ? 'met' : 'missed'}.`);
