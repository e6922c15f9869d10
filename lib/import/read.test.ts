import { describe, expect, it } from 'vitest';
import { lineOf, readManifests } from './read';

const read = async (text, encoding = 'utf8') => readManifests(Buffer.from(text, encoding));
const [A, B] = ['a', 'b'].map((name) => ({ kind: 'ControlPlane', metadata: { name } }));
const YAML = 'kind: ControlPlane\nmetadata:\n  name: a\n---\nkind: ControlPlane\nmetadata:\n  name: b\n';

describe('the same two objects are read from', () => {
  it.each([
    ['documents', YAML],
    ['empty documents and comments', `# hello\n---\n---\n${YAML}---\n# bye\n...\n`],
    ['CRLF with a byte order mark', `\uFEFF${YAML.replaceAll('\n', '\r\n')}`],
    ['UTF-16', `\uFEFF${YAML}`, 'utf16le'],
    ['a Markdown fence', `\`\`\`yaml\n${YAML}\`\`\`\n`],
    [
      'a List with nulls',
      'kind: List\nitems:\n- kind: ControlPlane\n  metadata: {name: a, creationTimestamp: null}\n- kind: ControlPlane\n  metadata:\n    name: b\n    labels:\n',
    ],
    ['a JSON List, with tabs', JSON.stringify({ kind: 'ControlPlaneList', items: [A, B] }, null, '\t')],
    ['a List whose kind is misspelt', JSON.stringify({ kind: 'Lsit', items: [A, B] })],
    ['documents and an empty List', `${YAML}---\nkind: List\nitems:\n`],
    ['a JSON array', JSON.stringify([A, B])],
    ['JSON as jq prints it', [A, B].map((object) => JSON.stringify(object, null, 2)).join('\n')],
    ['JSON lines', [A, B].map((object) => JSON.stringify(object)).join('\n')],
    [
      'aliases and merges',
      'kind: List\nitems:\n- &a {kind: ControlPlane, metadata: {name: a}}\n- <<: *a\n  metadata: {name: b}\n',
    ],
  ])('%s', async (_, text, encoding = 'utf8') =>
    expect((await read(text, encoding)).map(({ content }) => content)).toEqual([A, B]),
  );
});

it('reads words and keys as kubectl does', async () => {
  expect((await read('labels: {on: 2026-01-02, 010: "no", e1: e2, "y": 1:30, empty: }'))[0].content).toEqual({
    labels: { true: '2026-01-02', 8: 'no', e1: 'e2', y: '1:30', empty: '' },
  });
});

it("gives a field's line, or that of the nearest thing around it", async () => {
  const [, manifest] = await read(
    'kind: List\nitems:\n- kind: A\n- kind: B\n  spec:\n    variants:\n    - name: a\n    - name: b\n      labels:\n        a.io/b: c\n',
  );
  const fields = [undefined, 'spec.missing', 'spec.variants[1]', 'spec.variants.1.labels.a.io/b'];
  expect(fields.map((field) => lineOf(manifest, field))).toEqual([4, 5, 8, 10]);
});

it.each([
  { kind: 'AllowList', spec: {} },
  { kind: 'ControlPlane', spec: {}, items: [] },
])('does not drop %j as an empty list', async (object) =>
  expect((await read(JSON.stringify(object))).map(({ content }) => content)).toEqual([object]),
);

const LAUGHS = [
  'a0: &a0 [lol]',
  ...Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`),
].join('\n');

it.each([
  [
    'bad indentation',
    'kind: A\nmetadata:\n  name: a\n   namespace: b: c\n',
    'Invalid',
    /^Line [34]: this is not valid YAML/,
  ],
  ['a missing separator', YAML.replace('---\n', ''), 'Invalid', /^Line 4: "kind" is given twice/],
  ['prose', `${YAML}---\ncontrolplane/dev created\n`, 'Invalid', /^Line 9: expected a Kubernetes object/],
  ['a no-break space', 'kind: A\nmetadata:\u00A0{}\nspec: {}', 'Invalid', /^Line 2: this has a no-break space/],
  ['a stray bracket', 'a: "}"\nb: |\n  ]\n}\n', 'Invalid', /^Line 4: .*closes nothing/],
  ['an ordered map', 'a: !!str 1\nb: !!omap [x, y]', 'Invalid', /^Line 2: the tag !!omap/],
  ['a tag under another name', '%TAG !! tag:yaml.org,2002:o\n---\na: !!map [x]', 'Invalid', /^Line 3: the tag !!omap/],
  ['a List with a misspelt field', `${YAML}---\nkind: List\nitem: [{kind: A}]`, 'Invalid', /^Line 9: .* under "items"/],
  ['nothing', '# only this\n', 'Invalid', /no object/],
  ['an alias inside its own anchor', 'a: 1\nb: &b [*b]', 'Invalid', /^Line 2: the alias \*b/],
  ['deep nesting', `a: ${'['.repeat(100)}${']'.repeat(100)}`, 'Invalid', /nested more than 64/],
  [
    'nesting that would overflow the stack',
    `${'['.repeat(20_000)}${']'.repeat(20_000)}`,
    'Invalid',
    /nested more than 64/,
  ],
  [
    'the same in block style',
    `${'- '.repeat(20_000)}a
b`,
    'Invalid',
    /nested more than 64/,
  ],
  ['aliases that multiply', LAUGHS, 'TooLarge', /^Line \d: aliases expand/],
  [
    'one long text used many times',
    `a: &a ${'x'.repeat(100_000)}\nb: [${Array(50).fill('*a')}]`,
    'TooLarge',
    /aliases expand/,
  ],
  ['too many aliases', `a: &a x\nb: [${Array(1001).fill('*a')}]`, 'TooLarge', /more than 1000 aliases/],
  ['too many objects', '---\na: 1\n'.repeat(10_001), 'TooLarge', /limit of 10,000 objects/],
  ['too many documents', '---\n'.repeat(40_001), 'TooLarge', /40000 documents/],
  ['too many separators', `[${','.repeat(300_000)}]`, 'TooLarge', /300000 keys, values and separators/],
  ['over a megabyte', `a: ${'x'.repeat(1_000_000)}`, 'TooLarge', /document is over the limit of 1 MB/],
  ['over ten megabytes', `---\na: ${'x'.repeat(900_000)}\n`.repeat(12), 'TooLarge', /10 MB/],
  ['an integer that would be rounded', 'a: 9007199254740993', 'Invalid', /9007199254740993 cannot be kept exactly/],
  ['two keys that kubectl reads as one', 'on: a\nyes: b', 'Invalid', /^Line 2: kubectl reads this key as "true"/],
  ['a key that is a fraction', '1.10: a', 'Invalid', /Put it in quotes/],
  ['an invisible line break', 'a: b\nc: d\u2028e', 'Invalid', /^Line 2: .*U\+2028/],
])('refuses %s', async (_, text, code, message) => {
  await expect(read(text)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});

it.each([
  ['a: 1\nb:\n  c: "open\n  d: 2\ne: 3\n', 'Line 3: the quotation mark "'],
  ['a: 1\nb: "open\nc: 2\nd: 3\n', 'Line 2: the quotation mark "'],
  ["a: 1\n---\nb: 'open\nc: 2\n---\nd: 3\n", "Line 3: the quotation mark '"],
  ['a:\n  b: "open\n  c: 2\n  d: "closed"\n', 'Line 2: the quotation mark "'],
  ['a: "open\n  b: 2\n  c: "closed"\n', 'Line 1: the quotation mark "'],
  ['a: 1\nb: {c: "open, d: 2}\ne: 3\n', 'Line 2: the quotation mark "'],
  ['{\n  "a": "open,\n  "b": 2\n}\n', 'Line 2: the quotation mark "'],
  ['a: 1\n"b: 2\nc: 3\n', 'Line 2: the quotation mark "'],
  ['a: [1, 2\nb: 2\nc: 3\n', 'Line 1: the bracket ['],
  ['a: "two\n  lines"\nb: c: d\n', 'Line 3: this is not valid'],
  ['{\n  "a": 1\n  "b": 2\n}\n', /^Line [23]: this is not valid/],
])('names the line on which the mistake in %j begins', (text, message) => expect(read(text)).rejects.toThrow(message));

it('refuses a legacy encoding instead of changing its text', async () => {
  await expect(read('kind: A\nnote: café', 'latin1')).rejects.toThrow(/^Line 2: this is not UTF-8.*"CSV UTF-8"/);
  await expect(read(YAML, 'utf16le')).rejects.toThrow('UTF-16 without a byte order mark');
});
