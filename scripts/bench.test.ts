import { expect, test } from 'vitest';
import { COMMANDS } from '@/bench/everything/commands';
import { everyPage, PAGE_PARAMETERS } from '@/bench/everything/pages';
import { fillPage } from '@/test/support/pages';
import { commandsByName } from './manual/cli-reference';

/* The type checker sees to it that the benchmark has every call. */

test('the benchmark has an entry for every command', () => {
  expect(
    Object.keys(COMMANDS)
      .map((name) => `planedeck ${name}`)
      .sort(),
  ).toEqual([...commandsByName().keys()].sort());
});

test('the benchmark can fill the parameters of every page', () => {
  const parameters = Object.fromEntries(Object.keys(PAGE_PARAMETERS).map((start) => [start, '/any']));
  expect(everyPage().map((template) => fillPage(template, parameters))).toContain('/sign-in');
});
