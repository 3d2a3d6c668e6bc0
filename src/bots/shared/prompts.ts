/** The newest request may be only "yes please", or one change to earlier work. */
export const REQUEST = "The newest request, to be read with the rest of the thread: {instruction}";
