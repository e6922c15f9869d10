import { expect, it } from 'vitest';
import { chosenBy, explain, missingOf, originToOpen, STATE_WORDS, warningsOf } from './standing';

const standing = (name, link) => ({ cluster: { name }, state: 'ready', link });

it.each([
  ['nothing of clusters without single sign-on', [{ name: 'dev' }, { name: 'prod' }, undefined], []],
  ['nothing of separate clients', [{ client: 'a' }, { client: 'b' }, {}], []],
  ['a shared client', [{ client: 'a' }, { client: 'b' }, { client: 'a' }], ['dev and test share an OIDC client']],
  ['another name', [{}, { name: 'dev' }, {}], ['The link prod leads to a Planedeck that calls itself “dev”']],
])('warns of %s', (_, links, warnings) => {
  const standings = ['dev', 'prod', 'test'].map((name, index) => standing(name, links[index]));
  expect(warningsOf(standings)).toEqual(warnings.map((text) => expect.stringContaining(text)));
});

it.each([
  [undefined, ['dev', 'prod'], []],
  ['prod', ['prod'], []],
  ['prod,gone', ['prod'], ['gone']],
  ['gone', ['dev', 'prod'], ['gone']],
])('reads the filter %s', (filter, chosen, unknown) => {
  expect(chosenBy(filter, ['dev', 'prod'])).toEqual({ chosen, unknown });
});

it('explains every state that is a trouble', () => {
  const silent = Object.keys(STATE_WORDS).filter((state) => !explain({ state }, 'dev=https://dev.example.com'));
  expect(silent).toEqual(['ready', 'loading', 'left-out']);
});

it('counts a cluster as missing until it has answered, unless the user left it out', () => {
  const standings = [
    { state: 'loading' },
    { state: 'slow' },
    { state: 'slow', reply: {} },
    { state: 'left-out' },
    { state: 'forbidden' },
  ];
  expect(missingOf(standings)).toEqual([{ state: 'loading' }, { state: 'slow' }, { state: 'forbidden' }]);
});

it.each([
  ['not-linked', 'http://localhost:4480', 'http://127.0.0.1:4481', 'http://127.0.0.1:4480'],
  ['other-site', 'http://127.0.0.1:4480', 'http://localhost:4481', 'http://localhost:4480'],
  ['not-linked', 'http://127.0.0.1:4480', 'http://127.0.0.1:4481', undefined],
  ['down', 'http://localhost:4480', 'http://127.0.0.1:4481', undefined],
  ['not-linked', 'http://localhost:4480', 'https://prod.example.com', undefined],
  ['other-site', 'https://dev.example.com', 'http://127.0.0.1:4481', undefined],
])('for a link that is %s from %s to %s, advises opening %s', (state, own, origin, advised) => {
  expect(originToOpen({ state, cluster: { origin } }, own)).toBe(advised);
});
