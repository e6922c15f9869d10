import type { FleetResponse } from './api';

/** What the fleet page shows before its script has started. */
export interface FirstPage {
  list: FleetResponse;
  /** Whether its rows have checkboxes. */
  maySelect: boolean;
}

/** Next.js shares no modules with the server, which therefore hands it a `FirstPage` as JSON in this request header. */
export const FIRST_PAGE_HEADER = 'x-planedeck-first-page';
