// What `enum'Name'` is an object of.
class Enum extends Object
    native;
