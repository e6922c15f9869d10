export interface List<Item> {
  items: Item[];
}

/** For each action, why the user cannot take it, or null if they can. */
export type Denials<Action extends string> = Record<Action, string | null>;

/** A write's reply also holds the object as a manifest, which with `dryRun` is what would be written. */
export type Written<View> = View & { manifest: string };
