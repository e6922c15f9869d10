import clsx from 'clsx';
import { CornerDownLeft, Search, X } from 'lucide-react';
import { useEffectEvent, useId, useLayoutEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import {
  applySearch,
  chipsOf,
  parseSearch,
  suggest,
  textOf,
  unknownFieldIn,
  withoutChip,
  type Chip,
  type Field,
  type Filter,
  type Suggestion,
} from '@/lib/fleet/search';
import { count } from '@/lib/numbers';
import { Button } from '../ui/button';
import { check } from '../ui/form';
import { useFieldValues, type Listed } from './field-values';

interface Props {
  fields: Field[];
  filter: Filter;
  onChange(changes: Filter): void;
  listed: Listed;
  /** Why the server refused one of the filters. */
  refusal?: { key: string; message: string };
}

const withoutAll = (fields: Field[]): Filter => Object.fromEntries(fields.map(({ key }) => [key, undefined]));

/** Free text applies at each key. A term such as `tenant:acme` waits for Enter, since half of one is a mistake. */
export function SearchBar({ fields, filter, onChange, listed, refusal }: Props): ReactNode {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const chipList = useRef<HTMLUListElement>(null);
  const { q = '' } = filter;
  const [draft, setDraft] = useState<{ text: string; q: string; mistake?: string }>({ text: q, q });
  // The URL's text has changed in some other way, such as by Back.
  if (draft.q !== q) setDraft({ text: q, q });
  const [isOpen, setOpen] = useState(false);
  // By label and not by position, because the values may arrive or be counted again while the user is choosing.
  const [activeLabel, setActiveLabel] = useState<string>();
  const [announced, announce] = useState('');

  const { text } = draft;
  const search = parseSearch(text, fields);
  const chips = chipsOf(filter, fields);
  const { values, note } = useFieldValues(isOpen ? search.open : undefined, filter, listed);
  const options = isOpen ? suggest(text, fields, values) : [];
  const active = options.findIndex(({ label }) => label === activeLabel);
  const typedMistake = draft.mistake ?? unknownFieldIn(search, fields);
  const mistake = typedMistake ?? chips.find(({ fault }) => fault)?.fault ?? refusal?.message;

  function show(opens: boolean): void {
    setOpen(opens);
    setActiveLabel(undefined);
  }

  function type(next: string, changes?: Filter): void {
    const words = parseSearch(next, fields).q;
    setDraft({ text: next, q: words });
    show(true);
    if (changes ?? words !== q) onChange({ ...changes, q: words });
  }

  function enter(entered: string): void {
    const parsed = parseSearch(entered, fields);
    const { value: changes, error } = check(() => applySearch(parsed, filter, fields));
    if (error) setDraft({ text: entered, q, mistake: error.message });
    else if (parsed.terms.length > 0) {
      // The space keeps whatever is typed next apart from the free text.
      type(parsed.q && `${parsed.q} `, changes);
      announce(`Added ${parsed.terms.map(({ name, value }) => `${name} ${value}`).join(', ')}.`);
    }
    show(false);
  }

  const take = (option: Suggestion): void => (option.isValue ? enter : type)(option.text);

  /** Past the last chip is the text. */
  function focusAt(index: number): void {
    (chipList.current?.children[index]?.querySelector('button') ?? input.current)?.focus();
  }

  function remove(chip: Chip, focusNext: number): void {
    focusAt(focusNext);
    show(false);
    onChange(withoutChip(chip, filter));
    announce(`Removed ${chip.field.name} ${chip.value}.`);
  }

  function edit(chip: Chip): void {
    input.current?.focus();
    type(`${text.trim()} ${textOf(chip)}`.trimStart(), withoutChip(chip, filter));
  }

  function onTextKey(event: KeyboardEvent<HTMLInputElement>): void {
    const { key, currentTarget, shiftKey, altKey, repeat } = event;
    if (event.nativeEvent.isComposing) return;
    const option = options[active];
    if (key === 'ArrowDown' || key === 'ArrowUp') {
      const step = key === 'ArrowDown' ? 1 : -1;
      const offered = suggest(text, fields, values);
      const next = offered.at(active < 0 && step < 0 ? -1 : (active + step) % offered.length);
      setOpen(true);
      if (!altKey) setActiveLabel(next?.label);
    } else if (key === 'Enter') {
      if (option) take(option);
      else enter(text);
    } else if (key === 'Escape') {
      if (options.length > 0 || note) show(false);
      else {
        type('');
        show(false);
      }
    } else if ((key === 'Backspace' || key === 'ArrowLeft') && currentTarget.selectionEnd === 0 && chips.length > 0) {
      // A key that is held down to erase the text must not go on to the chips.
      if (repeat || shiftKey || altKey) return;
      focusAt(chips.length - 1);
    } else return;
    event.preventDefault();
  }

  function onChipKey(event: KeyboardEvent, chip: Chip, index: number): void {
    const { key, repeat, altKey, ctrlKey, metaKey } = event;
    if (altKey || ctrlKey || metaKey) return;
    const moves: Record<string, number> = {
      ArrowLeft: Math.max(0, index - 1),
      ArrowRight: index + 1,
      Home: 0,
      End: chips.length,
      Escape: chips.length,
    };
    if (key in moves) focusAt(moves[key] ?? 0);
    else if (key === 'Backspace' || key === 'Delete') {
      if (!repeat) remove(chip, index + 1);
    } else {
      // The character then lands in the text.
      if (/^\S$/.test(key)) input.current?.focus();
      return;
    }
    event.preventDefault();
  }

  // The field is in the server's HTML, so the user may have typed in it before this script started.
  const adoptEarlyText = useEffectEvent(() => {
    const early = input.current?.value ?? text;
    if (early !== text) type(early);
    show(document.activeElement === input.current);
  });
  useLayoutEffect(() => adoptEarlyText(), []);

  return (
    <div role="search" className="grid grid-cols-1 gap-1.5">
      <div
        className={clsx(
          'relative flex min-h-10 items-start gap-2 rounded-lg border bg-surface py-0.75 pr-0.75 pl-3 shadow-xs has-[input:focus]:outline-2 has-[input:focus]:-outline-offset-1',
          mistake ? 'border-bad outline-bad' : 'border-edge outline-accent',
        )}
      >
        <Search aria-hidden className="mt-2 size-4 shrink-0 text-muted" />
        <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-1.5">
          {chips.length > 0 && (
            <ul ref={chipList} aria-label="Filters" className="flex max-w-full flex-wrap gap-1.5 py-0.5">
              {chips.map((chip, index) => (
                <FilterChip
                  key={textOf(chip)}
                  chip={chip}
                  isWrong={
                    Boolean(chip.fault) || (!chips.some(({ fault }) => fault) && refusal?.key === chip.field.key)
                  }
                  onEdit={() => edit(chip)}
                  onRemove={() => remove(chip, chips.length)}
                  onKeyDown={(event) => onChipKey(event, chip, index)}
                />
              ))}
            </ul>
          )}
          <div className="min-w-0 flex-1 basis-32 lg:relative lg:basis-80">
            <input
              ref={input}
              role="combobox"
              aria-label="Search"
              aria-autocomplete="list"
              aria-expanded={options.length > 0}
              aria-controls={`${id}-options`}
              aria-activedescendant={active < 0 ? undefined : `${id}-${active}`}
              aria-invalid={Boolean(mistake)}
              aria-describedby={clsx(mistake && `${id}-mistake`, chips.length > 0 && `${id}-keys`) || undefined}
              placeholder={
                chips.length > 0 ? 'Search or filter' : 'Search by name, or filter by tenant, status, label…'
              }
              autoComplete="off"
              autoCapitalize="none"
              autoCorrect="off"
              spellCheck={false}
              enterKeyHint="search"
              className="h-8 w-full font-mono text-ellipsis outline-none placeholder:font-sans placeholder:text-muted"
              value={text}
              onChange={({ target }) => type(target.value)}
              onClick={() => setOpen(true)}
              onBlur={() => show(false)}
              onKeyDown={onTextKey}
            />
            <Suggestions id={id} options={options} active={active} note={typedMistake ? '' : note} onTake={take} />
          </div>
        </div>
        {search.terms.length > 0 ? (
          <Button tone="quiet" onClick={() => (input.current?.focus(), enter(text))}>
            <CornerDownLeft /> <span className="max-sm:sr-only">Apply</span>
          </Button>
        ) : (
          (text || chips.length > 0) && (
            <Button
              tone="quiet"
              aria-label="Clear the search"
              onClick={() => (input.current?.focus(), type('', withoutAll(fields)), show(false))}
            >
              <X />
            </Button>
          )
        )}
      </div>
      {mistake && (
        <p id={`${id}-mistake`} role="alert" className="px-1 wrap-anywhere text-bad">
          {mistake}
        </p>
      )}
      <p id={`${id}-keys`} hidden>
        Press the left arrow to reach the filters. On a filter, Enter edits it and Backspace removes it.
      </p>
      <p aria-live="polite" className="sr-only">
        {announced}
      </p>
    </div>
  );
}

interface ChipProps {
  chip: Chip;
  isWrong: boolean;
  onEdit(): void;
  onRemove(): void;
  onKeyDown(event: KeyboardEvent): void;
}

function FilterChip({ chip: { field, value }, isWrong, onEdit, onRemove, onKeyDown }: ChipProps): ReactNode {
  return (
    <li
      className={clsx(
        'flex h-7 max-w-full items-center rounded-md border outline-accent has-focus:outline-2',
        isWrong ? 'border-bad bg-bad/6' : 'border-accent/25 bg-accent/8',
      )}
    >
      <button
        type="button"
        tabIndex={-1}
        title={`${field.hint}: ${value}`}
        onClick={onEdit}
        onKeyDown={onKeyDown}
        className="flex h-full min-w-0 items-center gap-1.5 pl-2 outline-none"
      >
        <span className="shrink-0 text-muted">{field.name}</span> <span className="truncate font-mono">{value}</span>
      </button>
      <button
        type="button"
        tabIndex={-1}
        aria-label={`Remove ${field.name} ${value}`}
        onClick={onRemove}
        className="grid size-6 shrink-0 place-items-center rounded text-muted outline-none hover:text-ink"
      >
        <X aria-hidden className="size-3.5" />
      </button>
    </li>
  );
}

interface SuggestionsProps {
  id: string;
  options: Suggestion[];
  active: number;
  note?: string;
  onTake(option: Suggestion): void;
}

const reveal = (option: HTMLElement | null): void => option?.scrollIntoView({ block: 'nearest' });

function Suggestions({ id, options, active, note, onTake }: SuggestionsProps): ReactNode {
  return (
    <div
      hidden={options.length === 0 && !note}
      // The focus stays in the text.
      onMouseDown={(event) => event.preventDefault()}
      className="absolute top-full left-0 z-20 mt-2 w-full max-w-sm rounded-lg border bg-surface p-1 shadow-lg"
    >
      <ul
        id={`${id}-options`}
        role="listbox"
        aria-label="Suggestions"
        tabIndex={-1}
        hidden={options.length === 0}
        className="max-h-88 overflow-y-auto"
      >
        {options.map((option, index) => (
          <li
            key={option.label}
            id={`${id}-${index}`}
            ref={index === active ? reveal : undefined}
            role="option"
            aria-selected={index === active}
            onClick={() => onTake(option)}
            className="flex cursor-pointer items-baseline justify-between gap-4 rounded-md px-2 py-1.5 -outline-offset-2 outline-accent hover:bg-raised aria-selected:bg-raised aria-selected:outline-2"
          >
            <span className="font-mono wrap-anywhere">{option.label}</span>{' '}
            <span className="shrink-0 text-xs text-muted tabular-nums">
              {option.count === undefined ? option.hint : count(option.count)}
            </span>
          </li>
        ))}
      </ul>
      {note && <p className="px-2 py-1.5 text-xs wrap-anywhere text-muted">{note}</p>}
    </div>
  );
}
