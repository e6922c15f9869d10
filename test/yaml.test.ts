import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readManifests } from '@/lib/import/read';
import { isAppError } from '@/lib/errors';
import { toYaml } from '@/lib/kube/manifest';
import { kubectl } from './support/kube';

/* kubectl is the judge of what YAML means. It needs no server for this. */

const HEADER = 'apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: thing}\n';

async function toKubectl(text: string) {
  const args = ['patch', '--local', '--type=merge', '--patch={}', '--output=json', '--filename=-'];
  const { ok, output } = await kubectl('', args, text);
  expect(ok, output).toBe(true);
  return JSON.parse(output).spec;
}

const toPlanedeck = (text: string) => readManifests(Buffer.from(text))[0].content.spec;
const sample = (arbitrary, numRuns: number) => [...new Set(fc.sample(arbitrary, { numRuns, seed: 15 }))];
const madeOf = (parts: string[], maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...parts), minLength: 1, maxLength });

const KNOWN =
  `e1 e2 e5 E3 1e3 1e 1e400 010 08 0o17 0x1F 0X1f 0b11 0b-1 -0b1 1_000 _1 1__0 .5 ._5 .5_0 5. +1 -0 1:30 190:20:30
  y n Y yes YES yEs on off No nO true TRUE tRue ~ null Null nUll 2026-01-02 2026-01-02T03:04:05Z = .inf -.inf .nan .Nan 0x 0o8
  9007199254740991 9007199254740993 18446744073709551616 1.10 1.5 v1.10 1.2.3`.split(/\s+/);
const WORDS = [...KNOWN, ...sample(madeOf([...'0011789eExXobB_.+-:aynY'], 5), 4000)].filter(
  (word) => !/:$|^-$/.test(word),
);

/** The words that Planedeck reads in this place. It may refuse some, but only with the advice to quote them. */
function accepted(place: (word: string) => string) {
  const words = WORDS.filter((word) => {
    try {
      return toPlanedeck(`${HEADER}spec:\n${place(word)}`);
    } catch (error) {
      expect(isAppError(error) && error.message, word).toMatch(/put it in quotes/i);
      return false;
    }
  });
  expect(words.length / WORDS.length).toBeGreaterThan(0.85);
  return words;
}

test.each([
  ['value', (word) => `- - ${word}\n`],
  ['key', (word) => `- ${word}: x\n`],
])('an unquoted %s is read as kubectl reads it', async (_, place) => {
  const words = accepted(place);
  const text = `${HEADER}spec:\n${words.map(place).join('')}`;
  const beside = (values) => values.map((value, index) => `${words[index]} ${JSON.stringify(value)}`);
  expect(beside(toPlanedeck(text))).toEqual(beside(await toKubectl(text)));
});

test('so are merges, anchors and tags', async () => {
  const text = `${HEADER}spec:
  one: &one {a: 1, b: 1}
  two: &two {b: 2, c: 2}
  above: {a: 0, <<: *one}
  below: {<<: *one, a: 0}
  both: {<<: [*one, *two]}
  quoted: {"<<": *one}
  tagged: [!!str 1, !!int "2", !!float 3, !!bool "yes", ! 4]
`;
  expect(toPlanedeck(text)).toEqual(await toKubectl(text));
});

test('any text that is written comes back the same, from kubectl and from Planedeck', async () => {
  const awkward = [...' \n\n\t\r#:-"\'\\|>&*!%@`[]{},?a1é😀\x00\x1b\x7f\x85\xa0\u2028\ufeff', '<<', '---', '...'];
  const texts = ['', '<<', ...WORDS, ...sample(madeOf(awkward, 6), 4000)];
  const spec = {
    values: texts,
    keys: texts.map((text) => ({ [text]: text })),
    long: Object.fromEntries(texts.map((text) => [text, text])),
  };
  const text = HEADER + toYaml({ spec });
  expect(await toKubectl(text)).toEqual(spec);
  expect(toPlanedeck(text)).toEqual(spec);
});
