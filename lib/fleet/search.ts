import { formatDuration, parseDuration } from '../duration';
import { AppError, messageOf } from '../errors';
import { labelFault } from '../kube/dns';
import { parseSelector, termsOfSelector } from '../kube/labels';
import type { FilterValues } from './api';
import type { CountedFilter } from './query';

/* The language of the fleet's search bar: free text, and terms such as `tenant:acme` that become chips. */

export type FilterKey = CountedFilter | 'status' | 'expiresWithin' | 'idleFor' | 'snapshotOlderThan' | 'cluster';

/** As in the URL's query. In a change, undefined removes a filter. */
export type Filter = Partial<Record<FilterKey | 'q', string>>;

export interface Field {
  /** What is typed before the colon. */
  name: string;
  /** Its parameter in the URL and in the API, which may be typed in place of the name. */
  key: FilterKey;
  hint: string;
  example: string;
  /** What is suggested, where the values do not come from the fleet. */
  choices?: string[];
  /** From what is typed to the parameter's value. It throws for a mistake. */
  read(text: string): string;
  /** The way back. */
  show?(value: string): string;
}

function refuse(message: string): never {
  throw new AppError('Invalid', message);
}

function readName(text: string): string {
  const name = text.toLowerCase();
  const fault = labelFault(name);
  return fault ? refuse(`The name "${text}" ${fault}.`) : name;
}

const STATUS_CHOICES = ['ready', 'pending', 'failing', 'deleting', 'not-ready'];

/** The first letters are enough, since no two statuses begin alike. */
function readStatus(text: string): string {
  const start = text.toLowerCase().replace('notready', 'not-ready');
  return (
    STATUS_CHOICES.find((status) => status.startsWith(start)) ??
    refuse(`"${text}" is not a status. Choose one of ${STATUS_CHOICES.join(', ')}.`)
  );
}

function readType(text: string): string {
  const type = text.toLowerCase();
  return /^[a-z][a-z\d.-]*$/.test(type)
    ? type
    : refuse(`"${text}" is not a type. Enter its plural and group, such as deployments.apps.`);
}

function readSelector(text: string): string {
  if (parseSelector(text).length === 0) refuse('Enter a label selector, such as env=prod.');
  return termsOfSelector(text).join(',');
}

/** The URL has seconds, and the bar has durations such as `7d`. */
function duration(choices: string[]): Pick<Field, 'example' | 'choices' | 'read' | 'show'> {
  const takesNever = choices.includes('never');
  return {
    example: '7d',
    choices,
    read(text) {
      const typed = text.toLowerCase();
      if (takesNever && typed === 'never') return typed;
      // A URL may hold any number of seconds, zero included.
      const seconds = /^(\d+)s$/.exec(typed)?.[1] ?? parseDuration(typed);
      const advice = `Enter one such as 90m, 12h or 30d${takesNever ? ', or "never"' : ''}.`;
      return seconds ? String(seconds) : refuse(`"${text}" is not a length of time. ${advice}`);
    },
    show(value) {
      if (!/^\d+$/.test(value)) return value;
      const text = formatDuration(Number(value));
      return parseDuration(text) ? text : `${value}s`;
    },
  };
}

export const FIELDS: Field[] = [
  { name: 'tenant', key: 'namespace', hint: 'In one tenant', example: 'acme', read: readName },
  { name: 'status', key: 'status', hint: 'Ready or not', example: 'ready', choices: STATUS_CHOICES, read: readStatus },
  { name: 'class', key: 'class', hint: 'Of one class', example: 'starter', read: (text) => text },
  { name: 'label', key: 'label', hint: 'As with kubectl -l', example: 'env=prod', read: readSelector },
  { name: 'holds', key: 'holds', hint: 'Contains a type', example: 'jobs.batch', read: readType },
  { name: 'organisation', key: 'organisation', hint: 'With its projects', example: 'acme', read: readName },
  { name: 'creator', key: 'createdBy', hint: 'Created by a user', example: 'ada@example.com', read: (text) => text },
  { name: 'expires', key: 'expiresWithin', hint: 'Expires within', ...duration(['1d', '7d', '30d', 'never']) },
  { name: 'idle', key: 'idleFor', hint: 'Not used for', ...duration(['1d', '7d', '30d']) },
  { name: 'last-snapshot', key: 'snapshotOlderThan', hint: 'Older than', ...duration(['1d', '7d', '30d', 'never']) },
];

/** The field that a list of several clusters has as well. */
export function clusterField(names: string[]): Field {
  const read = (text: string): string => {
    const unknown = text.split(',').find((name) => !names.includes(name));
    // The names are not known until the session has loaded.
    return unknown === undefined || names.length === 0
      ? text
      : refuse(`No cluster is named "${unknown}". Choose from ${names.join(', ')}.`);
  };
  return { name: 'cluster', key: 'cluster', hint: 'In one cluster', example: names[0] ?? '', choices: names, read };
}

export const FILTER_KEYS = ['q' as const, ...FIELDS.map(({ key }) => key)];

/** The filters of a view that are set, which is what the API is asked for. */
export function filterOf(view: Filter): Record<string, string> {
  return Object.fromEntries(FILTER_KEYS.flatMap((key) => (view[key] ? [[key, view[key]]] : [])));
}

export interface Term {
  name: string;
  /** Undefined if no field has that name. */
  field?: Field;
  value: string;
  /** Where it begins in the text. */
  start: number;
}

export interface Search {
  /** The free text. */
  q: string;
  terms: Term[];
  /** The term at the end of the text, which is still being typed. */
  open?: Term;
}

/** A selector goes on past a space that is inside brackets, beside an operator or a comma, or before `in`. */
const SELECTOR = String.raw`(?:\([^)]*\)?|\s*(?:,|!=|==?)\s*|\s+(?:not)?in\s*(?=\(|$)|\S)*`;
const QUOTED = String.raw`"((?:[^"\\]|\\.)*)"?`;
const TOKEN = new RegExp(String.raw`(label):\s*(?!["\s])(${SELECTOR})|([^\s:]*):\s*(?:${QUOTED}|(\S*))|\S+`, 'gi');

/** No name of a control plane, tenant or cluster path has a colon, so a word with one is always a term. */
export function parseSearch(text: string, fields: Field[]): Search {
  const words: string[] = [];
  const terms: Term[] = [];
  let open: Term | undefined;
  for (const { 0: token, 1: label, 2: selector, 3: other, 4: quoted, 5: bare, index: start } of text.matchAll(TOKEN)) {
    const name = label ?? other;
    if (name === undefined) {
      words.push(token);
      continue;
    }
    const field = fields.find((each) => [each.name, each.key.toLowerCase()].includes(name.toLowerCase()));
    const term = { name, field, value: (selector ?? bare ?? quoted?.replace(/\\(.)/g, '$1') ?? '').trim(), start };
    terms.push(term);
    if (start + token.length === text.length) open = term;
  }
  return { q: words.join(' '), terms, open };
}

export function unknownFieldIn({ terms }: Search, fields: Field[]): string | undefined {
  const unknown = terms.find(({ field }) => !field);
  return unknown && `There is no filter "${unknown.name}:". Use ${fields.map(({ name }) => name).join(', ')}.`;
}

/** What the terms change in a filter. A label is added to the others, and any other value replaces its field's. */
export function applySearch(search: Search, filter: Filter, fields: Field[]): Filter {
  const changes: Filter = {};
  for (const { field, value } of search.terms) {
    if (!field) refuse(unknownFieldIn(search, fields) ?? '');
    if (!value) refuse(`Enter a value after the colon, such as ${field.name}:${field.example}.`);
    const { key, name } = field;
    const read = field.read(value);
    if (key === 'label')
      changes.label = [...new Set(termsOfSelector(`${changes.label ?? filter.label ?? ''},${read}`))].join(',');
    else if ((changes[key] ?? read) === read) changes[key] = read;
    else refuse(`"${name}:" takes one value at a time. Remove the other.`);
  }
  return changes;
}

export interface Chip {
  field: Field;
  /** As it would be typed. */
  value: string;
  /** A URL can hold a value that the bar would have refused. */
  fault?: string;
}

/** In the order of the URL, so that the newest filter comes last. Each requirement of a label selector is a chip. */
export function chipsOf(filter: Filter, fields: Field[]): Chip[] {
  return Object.entries(filter).flatMap(([key, stored]) => {
    const field = fields.find((each) => each.key === key);
    if (!field || !stored) return [];
    const values = key === 'label' ? [...new Set(termsOfSelector(stored))] : [field.show?.(stored) ?? stored];
    return values.map((value) => {
      try {
        field.read(value);
        return { field, value };
      } catch (error) {
        return { field, value, fault: messageOf(error) };
      }
    });
  });
}

/** The change that takes a chip out of a filter. */
export function withoutChip({ field: { key }, value }: Chip, filter: Filter): Filter {
  const rest = key === 'label' ? termsOfSelector(filter.label ?? '').filter((term) => term !== value) : [];
  return { [key]: rest.join(',') || undefined };
}

/** The text that makes this chip. */
export function textOf({ field, value }: Chip): string {
  return `${field.name}:${/[\s"]|=$/.test(value) ? `"${value.replace(/["\\]/g, '\\$&')}"` : value}`;
}

export interface Suggestion {
  /** A field's name with its colon, or one of its values. */
  label: string;
  hint?: string;
  count?: number;
  /** What the bar holds once this is taken. */
  text: string;
  /** It completes a term, which then becomes a chip. */
  isValue: boolean;
}

export type KnownValue = Pick<FilterValues['items'][number], 'value'> & { count?: number };

/** The fields that begin like the last word, or else those of the open term's `values` that contain what it has so far. */
export function suggest(text: string, fields: Field[], values: KnownValue[] = []): Suggestion[] {
  const { open } = parseSearch(text, fields);
  if (open?.field) {
    const { field, start } = open;
    const wanted = open.value.toLowerCase();
    return values
      .filter(({ value }) => value.toLowerCase().includes(wanted))
      .map(({ value, count }) => ({
        label: value,
        count,
        text: text.slice(0, start) + textOf({ field, value }),
        isValue: true,
      }));
  }
  if (open) return [];
  const start = text.search(/\S*$/);
  const word = text.slice(start).toLowerCase();
  // No name has an equals sign, so this is a label as kubectl takes it.
  if (/^[^=]+=./.test(word)) {
    const label = `label:${text.slice(start)}`;
    return [{ label, text: text.slice(0, start) + label, isValue: true }];
  }
  return fields
    .filter(({ name }) => name.startsWith(word))
    .map(({ name, hint }) => ({ label: `${name}:`, hint, text: `${text.slice(0, start)}${name}:`, isValue: false }));
}
